#include "report/case_wording.hpp"

#include <fmt/core.h>

#include "results/axes.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

bool describes_setting(const std::string& name) {
  return name == axis::arch.name || name == axis::threads.name || name == axis::cache.name ||
         name == axis::language.name || name == axis::model_grid.name;
}

std::string place_label(const CaseConfig& config) {
  return fmt::format("{}, {} levels{}", config.grid, config.levels,
                     config.is_on(Backend::cpu) ? "" : ", " + config.backend);
}

/// Each axis for which `is_kind` gives `wanted`, after the separator.
std::string axes_label(const CaseConfig& config, const char* separator, bool (*is_kind)(const std::string&),
                       bool wanted) {
  std::string label;
  for (const auto& [axis, value] : config.axes) {
    if (is_kind(axis) == wanted) label += fmt::format("{}{}={}", separator, axis, value);
  }
  return label;
}

}  // namespace

bool describes_code(const std::string& axis) {
  const Axis* found = keyed_axis(axis);
  return found != nullptr && (found->decides == Axis::Decides::code || found->decides == Axis::Decides::other_code);
}

std::string call_label(const CaseConfig& config) {
  return fmt::format("{}.{} on {}", config.stencil, config.variant, place_label(config)) +
         axes_label(config, ", ", describes_code, false);
}

std::string implementation_label(const CaseConfig& config) {
  std::string label = implementation_kind(config);
  for (const auto& [axis, value] : config.axes) {
    if (axis == name_of(config.implementation)) label.insert(axis.size(), "=" + value);
    if (axis != name_of(config.implementation) && describes_code(axis)) label += fmt::format(" {}={}", axis, value);
  }
  return label;
}

std::string setting_label(const CaseConfig& config) {
  return place_label(config) + axes_label(config, ", ", describes_setting, true);
}

std::string variant_name(const CaseResult& result) { return result.config->stencil + "." + result.config->variant; }

std::string variant_label(const CaseConfig& config) {
  return config.stencil + "." + config.variant + axes_label(config, " ", describes_setting, false);
}

std::string implementation_kind(const CaseConfig& config) {
  return config.implementation == ImplementationKind::generated ? "fusion=" + config.fusion_name()
                                                                : name_of(config.implementation);
}

int implementation_rank(const CaseConfig& config) {
  if (config.implementation != ImplementationKind::generated)
    return config.implementation == ImplementationKind::reference ? 4 : 3;
  return static_cast<int>(config.fusion.value_or(Fusion::greedy));
}

std::string counted_cases(std::int64_t cases, std::int64_t disturbed) {
  return counted(cases, "case") + (disturbed > 0 ? fmt::format(" ({} disturbed)", disturbed) : "");
}

}  // namespace stencilbench::inline report
