#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "report/case_wording.hpp"
#include "report/ratios.hpp"
#include "report/run/run_report.hpp"
#include "report/text_table.hpp"
#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

using SweepRows = std::vector<const CaseResult*>;

/// Every run has fusion off and on, and its table says what that gives.
bool is_sweep(const SweepRows& rows) {
  return rows.size() > 1 && std::ranges::any_of(rows, [&](const CaseResult* row) {
           return row->config->axes != rows[0]->config->axes || row->config->fusion == Fusion::greedy;
         });
}

/// By the ratio to all the others in the same rounds, so that no one row's noise decides the order.
SweepRows fastest_first(SweepRows rows) {
  std::map<const CaseResult*, double> log_sums;
  for (const CaseResult* row : rows) {
    for (const CaseResult* other : rows) {
      const double unpaired = typical_seconds(row->samples) / typical_seconds(other->samples);
      log_sums[row] += std::log(paired_ratio(row->samples, other->samples).value_or(unpaired));
    }
  }
  std::ranges::stable_sort(rows, {}, [&](const CaseResult* row) { return log_sums[row]; });
  return rows;
}

std::string winner_sentence(const SweepRows& rows, int tied) {
  const std::string winner = implementation_label(*rows[0]->config);
  if (std::ranges::any_of(rows, [](const CaseResult* row) { return is_disturbed(*row); }))
    return fmt::format("Winner: {}, but the timings were disturbed.", winner);
  if (tied == 0) return fmt::format("Winner: {}.", winner);
  return fmt::format("Winner: {}, though noise may be all that puts it ahead of {}.", winner,
                     counted(tied, "other row"));
}

std::string ranking_of_call(const SweepRows& rows) {
  TextTable table({{"rank", Align::right}, {"code"}, {"time over the winner's", Align::right}, {"95% interval"}, {}});
  table.add_row({"1", implementation_label(*rows[0]->config), "1.00x"});
  int tied = 0;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const Measured ratio =
        paired_speedup(*rows[i], *rows[0])
            .value_or(Measured{typical_seconds(rows[i]->samples) / typical_seconds(rows[0]->samples)});
    const bool is_tied = !ratio.interval || ratio.interval->low <= 1;
    tied += is_tied ? 1 : 0;
    table.add_row({std::to_string(i + 1), implementation_label(*rows[i]->config), fmt::format("{:.2f}x", ratio.value),
                   !ratio.interval ? "-"
                   : says_nothing(*ratio.interval)
                       ? too_few_processes
                       : fmt::format("{:.2f} to {:.2f}", ratio.interval->low, ratio.interval->high),
                   is_tied ? "not told apart" : ""});
  }
  return fmt::format("\nRanking of {}\n{}  {}\n", printable(call_label(*rows[0]->config)), table.render("  "),
                     printable(winner_sentence(rows, tied)));
}

}  // namespace

std::string sweep_ranking(const Run& run) {
  // An ablation asks what each pass is worth, and has a table of its own for that.
  if (!setting_of(run.info, run_setting::ablation).empty()) return "";
  std::vector<std::pair<std::string, SweepRows>> calls;
  for (const CaseResult& result : run.cases) {
    if (result.is(ImplementationKind::generated) && measured_seconds(result))
      find_or_add(calls, [](const auto& call) { return call.first; }, {call_label(*result.config), {}})
          .second.push_back(&result);
  }
  std::string text;
  for (const auto& [call, rows] : calls) {
    if (is_sweep(rows)) text += ranking_of_call(fastest_first(rows));
  }
  return text;
}

}  // namespace stencilbench::inline report
