#include "results/records.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace stencilbench {
namespace {

/// In the order of CaseStatus.
constexpr std::array<std::string_view, 5> status_names = {"pending", "timed", "untimed", "empty", "failed"};

}  // namespace

std::string case_name(const CaseConfig& config) {
  std::string name = fmt::format("{}.{}/{}/{}/{}/L{}", config.stencil, config.variant, config.implementation,
                                 config.backend, config.grid, config.levels);
  if (config.implementation != "reference") name += "/fusion=" + config.fusion;
  for (const auto& [axis, value] : config.axes) name += fmt::format("/{}={}", axis, value);
  return name;
}

bool names_case(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch((pattern + "[./]*").c_str(), name.c_str(), 0) == 0;
}

std::string status_name(CaseStatus status) { return std::string(status_names.at(static_cast<std::size_t>(status))); }

std::optional<CaseStatus> parse_status(std::string_view name) {
  const auto found = std::find(status_names.begin(), status_names.end(), name);
  if (found == status_names.end()) return std::nullopt;
  return static_cast<CaseStatus>(found - status_names.begin());
}

}  // namespace stencilbench
