#include "report/calibration_report.hpp"

#include <fmt/core.h>

#include <array>

#include "report/comparison_wording.hpp"
#include "report/text_table.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench {

std::string calibration_text(const Calibration& calibration) {
  constexpr std::array verdicts = {Verdict::regressed, Verdict::unchanged, Verdict::inconclusive, Verdict::improved};
  std::vector<TextTable::Column> columns = {{"candidate"}, {"comparisons", Align::right}};
  for (const Verdict verdict : verdicts) columns.push_back({std::string(verdict_name(verdict)), Align::right});
  for (const char* title : {"median change", "median cost", "longest", "10%-over-mean alerts"})
    columns.push_back({title, Align::right});

  TextTable table(columns);
  for (const CalibrationSeries& series : calibration.series) {
    std::vector<std::string> cells = {
        series.slowdown == 0 ? "identical" : fmt::format("{:g}% more elements", 100 * series.slowdown),
        std::to_string(series.ratios.size())};
    for (const Verdict verdict : verdicts)
      cells.push_back(std::to_string(series.verdicts.contains(verdict) ? series.verdicts.at(verdict) : 0));
    cells.insert(cells.end(), {format_change(median(series.ratios)), format_seconds(median(series.seconds_spent)),
                               format_seconds(quantile(series.seconds_spent, 1)),
                               fmt::format("{} of {}", series.mean_rule_alerts, series.ratios.size() - 1)});
    table.add_row(std::move(cells));
  }
  const DecisionRule& rule = calibration.rule;
  return fmt::format("{}\n{}\nThreshold {:g}%; false-alarm risk {:g}% over a suite of {}.\n\n{}",
                     printable(calibration.case_name), printable(calibration.machine.description), 100 * rule.threshold,
                     100 * rule.alpha, counted(rule.family_size, "case"), table.render());
}

}  // namespace stencilbench
