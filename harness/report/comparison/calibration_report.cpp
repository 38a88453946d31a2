#include "report/comparison/calibration_report.hpp"

#include <fmt/core.h>

#include <array>

#include "report/comparison/comparison_wording.hpp"
#include "report/text_table.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {

std::string calibration_text(const Calibration& calibration) {
  constexpr std::array verdicts = {Verdict::regressed, Verdict::unchanged, Verdict::inconclusive, Verdict::improved};
  std::vector<TextTable::Column> columns = {{"candidate"}, {"comparisons", Align::right}};
  for (const Verdict verdict : verdicts) columns.push_back({name_of(verdict), Align::right});
  for (const char* title :
       {"regressed, 95% interval", "median change", "median cost", "longest", "disturbed", "10%-over-mean alerts"})
    columns.push_back({title, Align::right});

  TextTable table(columns);
  for (const CalibrationSeries& series : calibration.series) {
    std::vector<std::string> cells = {
        series.slowdown == 0 ? "identical" : fmt::format("{:g}% more elements", 100 * series.slowdown),
        std::to_string(series.ratios.size())};
    const auto count = [&](Verdict verdict) { return value_or_empty(series.verdicts, verdict); };
    for (const Verdict verdict : verdicts) cells.push_back(std::to_string(count(verdict)));
    const auto [low, high] = rate_interval(count(Verdict::regressed), static_cast<int>(series.ratios.size()));
    cells.push_back(fmt::format("{:.1f}% to {:.1f}%", 100 * low, 100 * high));
    cells.insert(cells.end(), {format_change(median(series.ratios)), format_seconds(median(series.seconds_spent)),
                               format_seconds(quantile(series.seconds_spent, 1)), std::to_string(series.disturbed),
                               fmt::format("{} of {}", series.mean_rule_alerts, series.mean_rule_trials)});
    table.add_row(std::move(cells));
  }
  const std::vector<std::string>& names = calibration.case_names;
  const std::string cases =
      names.at(0) + (names.size() > 1 ? " and " + counted(std::ssize(names) - 1, "more case") + ", in turn" : "");
  const DecisionRule& rule = calibration.rule;
  return fmt::format("{}\n{}\nThreshold {:g}%; false-alarm risk {:g}% over a suite of {}.\n\n{}", printable(cases),
                     printable(calibration.machine.description), 100 * rule.threshold, 100 * rule.alpha,
                     counted(rule.family_size, "case"), table.render());
}

}  // namespace stencilbench::inline report
