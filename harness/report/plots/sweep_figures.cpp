#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/case_wording.hpp"
#include "report/plots/sections.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// The value of an axis or a scalar in this case, or "". An axis at its default is only among the scalars.
std::string setting_in(const CaseResult& result, const std::string& name) {
  if (result.config->axes.contains(name)) return result.config->axes.at(name);
  for (const std::string& scalar : split(case_detail(result, fact::scalars), ' ')) {
    if (scalar.starts_with(name + "=")) return scalar.substr(name.size() + 1);
  }
  return "";
}

std::optional<Measured> sweep_value(const Section& section, const CaseResult& result) {
  if (section.conditions.is_modelled()) {
    const std::optional<double> bytes = figure::bytes_on_model_grid(result);
    return bytes ? std::optional(Measured{*bytes / 1e6}) : std::nullopt;
  }
  const std::optional<Measured> seconds = measured_seconds(result);
  return seconds ? std::optional(seconds->times(1e3)) : std::nullopt;
}

/// One line for each implementation and each combination of the other axes.
std::vector<FigureSeries> sweep_lines(const Section& section, const CaseList& cases, const std::set<std::string>& axes,
                                      const std::string& swept) {
  // Has a series for each implementation, to hand out the colours.
  Figure legend;
  std::map<std::string, int> patterns;
  std::map<std::pair<int, int>, FigureSeries> lines;
  for (const CaseResult* result : cases) {
    const std::optional<double> place = parse_real(setting_in(*result, swept));
    const std::optional<Measured> value = sweep_value(section, *result);
    if (!place || !std::isfinite(*place) || !value) continue;
    const std::string implementation =
        result->is(ImplementationKind::reference) ? section.conditions.directives + " reference" : side_name(*result);
    std::string others;
    for (const std::string& axis : axes) {
      const std::string setting = setting_in(*result, axis);
      if (axis != swept && !setting.empty()) others += fmt::format(", {}={}", axis, setting);
    }
    const int colour = legend.series_named(implementation).colour;
    const int pattern = patterns.try_emplace(others, patterns.size()).first->second;
    FigureSeries& line =
        lines.try_emplace({pattern, colour}, FigureSeries{implementation + others, colour, pattern}).first->second;
    line.points.push_back({*place, value, result->name, "", is_disturbed(*result)});
  }
  std::vector<FigureSeries> series;
  for (auto& [key, line] : lines) {
    std::ranges::sort(line.points, {}, &FigurePoint::place);
    if (line.points.size() > 1) series.push_back(std::move(line));
  }
  return series;
}

}  // namespace

void add_sweep_figures(const Section& section, FigureSet& set) {
  std::map<std::string, CaseList> by_variant;
  for (const CaseResult* result : section.cases) by_variant[variant_name(*result)].push_back(result);
  const bool modelled = section.conditions.is_modelled();
  for (const auto& [variant, cases] : by_variant) {
    std::set<std::string> axes;
    for (const CaseResult* result : cases) {
      for (const auto& [axis, value] : free_axes(*result)) axes.insert(axis);
    }
    for (const std::string& axis : axes) {
      // These shape the code, and a case at their default does not record its value.
      if (axis == "chiplets" || axis == "block" || axis == "levels_per_thread" || axis == "block_order" ||
          axis == "streams")
        continue;
      Figure figure =
          start_figure(section, fmt::format("sweep-{}-{}", axis, variant),
                       fmt::format("{} against {}: {}", modelled ? "Modelled traffic" : "Time", axis, variant));
      figure.kind = Figure::Kind::sweep;
      figure.series = sweep_lines(section, cases, axes, axis);
      figure.place_label = axis;
      figure.value_label = modelled ? "modelled traffic in MB" : "time in ms";
      if (!modelled) figure.notes = {"Whiskers: 95% intervals over worker processes."};
      if (figure.has_values()) set.figures.push_back(std::move(figure));
    }
  }
}

}  // namespace stencilbench::inline report
