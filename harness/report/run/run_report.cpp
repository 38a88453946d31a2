#include "report/run/run_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/case_wording.hpp"
#include "report/comparison/comparison_wording.hpp"
#include "report/ratios.hpp"
#include "report/run/run_warnings.hpp"
#include "report/text_table.hpp"
#include "results/axes.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

struct NamedRatio {
  double value = 0;
  std::string variant;
  bool disturbed = false;
};
using NamedRatios = std::vector<NamedRatio>;

/// Its time over that of the same case with every pass.
std::optional<NamedRatio> cost_of_omission(const Run& run, const CaseResult& result) {
  CaseConfig whole = *result.config;
  const CaseResult* full = whole.axes.erase("without") == 0 ? nullptr : find_case(run, case_name(whole));
  const std::optional<double> cost = full == nullptr ? std::nullopt : paired_ratio(result.samples, full->samples);
  if (!cost) return std::nullopt;
  return NamedRatio{*cost, variant_name(result), is_disturbed(result) || is_disturbed(*full)};
}

/// A row for each label, with its mean and its least speedup, or else its largest cost.
std::string means_table(const std::string& title, const std::map<std::string, NamedRatios>& rows, bool are_costs) {
  TextTable table({{title},
                   {"cases", Align::right},
                   {"disturbed", Align::right},
                   {"geometric mean", Align::right},
                   {are_costs ? "most" : "least"}});
  const auto text = [&](double ratio) { return are_costs ? format_change(ratio) : ratio_text(ratio); };
  for (const auto& [label, ratios] : rows) {
    if (!are_costs && ratios.size() < 2) continue;
    const auto [least, most] = std::ranges::minmax(ratios, {}, &NamedRatio::value);
    const NamedRatio& worst = are_costs ? most : least;
    const auto disturbed = std::ranges::count_if(ratios, &NamedRatio::disturbed);
    table.add_row({label, std::to_string(ratios.size()), disturbed > 0 ? std::to_string(disturbed) : "",
                   text(geometric_mean(mapped(ratios, &NamedRatio::value))), text(worst.value) + "  " + worst.variant});
  }
  table.drop_empty_columns();
  return table.empty() ? "" : "\n" + table.render();
}

std::string means_tables(const Run& run) {
  std::map<std::string, std::map<std::string, NamedRatios>, std::greater<>> by_partner;
  std::map<std::string, NamedRatios> costs;
  for (const CaseResult& result : run.cases) {
    const CaseConfig& config = *result.config;
    if (const auto cost = cost_of_omission(run, result)) {
      costs[implementation_label(config)].push_back(*cost);
      continue;
    }
    const std::string precision = axis::precision.value_in(config);
    const std::string label = implementation_label(config) +
                              (precision == axis::precision.usual ? "" : ", " + precision) + ", " + config.grid;
    const auto add = [&](const Gain& gain, const char* plural) {
      by_partner[gain.over + plural][label].push_back({gain.speedup.value, variant_name(result), gain.disturbed});
    };
    if (const auto gain = main_gain(run, result)) add(*gain, result.reference_name.empty() ? "" : "s");
    for (const Gain& gain : further_gains(run, result)) add(gain, "");
  }
  std::string text;
  for (const auto& [partner, speedups] : by_partner) text += means_table("speedup over " + partner, speedups, false);
  return text + means_table("time against the whole pipeline", costs, true);
}

/// The gravest comes last, where a terminal leaves it in sight.
std::string attention_text(const Run& run, bool verdict_follows) {
  std::vector<std::string> items;
  std::set<std::string> empty_calls;
  for (const CaseResult& result : run.cases) {
    if (result.status == CaseStatus::empty && empty_calls.insert(call_label(*result.config)).second)
      items.push_back(fmt::format("Not timed: {}: {}", call_label(*result.config), result.message));
  }
  for (WeakSpot& spot : weak_spots_in(run, false)) items.push_back(std::move(spot.sentence));
  for (const std::string& warning : warnings_about(run)) items.push_back("Warning: " + warning);
  for (const CaseResult& result : run.cases) {
    if (result.status == CaseStatus::failed) items.push_back(fmt::format("FAILED {}: {}", result.name, result.message));
  }
  if (items.empty()) return verdict_follows ? "" : "\nNothing needs attention.\n";
  return "\nNeeds attention:\n" + printable(join(items, "\n"), true) + "\n";
}

std::string conditions_of(const Run& run) {
  std::string text = printable(run.info.machine.description + "; " + run.info.compiler) + "\n";
  std::set<std::pair<int, CacheState>> probed;
  for (const BandwidthSample& sample : run.bandwidth) probed.emplace(sample.threads, sample.cache);
  for (const auto& [threads, cache] : probed) {
    text += fmt::format("Measured bandwidth {} a {} cache: {:.1f} GB/s.\n",
                        threads == 0 ? "of the GPU with" : "with " + counted(threads, "thread") + " and",
                        name_of(cache), measured_bandwidth(run, threads, cache).value_or(0) / 1e9);
  }
  for (const CaseResult& result : run.cases) {
    const auto of_peak = binding_arithmetic_fraction(run, result);
    if (!of_peak || !result.is(ImplementationKind::generated) || result.config->fusion == Fusion::off) continue;
    text += fmt::format("Bound by arithmetic, not by memory: {}, at {:.0f}% of the peak of {:.0f} GFLOP/s.\n",
                        printable(result.name), 100 * *of_peak, *case_metric(result, fact::peak_operations) / 1e9);
  }
  std::set<std::string> compilers;
  for (const CaseResult& result : run.cases) {
    const std::string compiler = case_detail(result, fact::openacc_compiler);
    if (!compiler.empty() && compilers.insert(compiler).second)
      text += fmt::format("Speedups on the GPU are over OpenACC as compiled by {}.\n", printable(compiler));
  }
  if (const std::string sentence = empty_nest_sentence(run); !sentence.empty()) text += sentence + "\n";
  return text;
}

}  // namespace

std::string run_text(const Run& run, const std::optional<Comparison>& comparison, const std::string& remarks) {
  const std::string text = time_table(run, comparison) + means_tables(run) + untimed_tables(run) + spill_report(run) +
                           sweep_ranking(run) + precision_errors_text(run.cases) + step_text(run) + "\n" +
                           conditions_of(run) + remarks + attention_text(run, comparison.has_value());
  return text.substr(text.starts_with('\n') ? 1 : 0);
}

std::string validation_text(const std::vector<ValidatedCall>& calls) {
  std::string text;
  std::map<CaseStatus, int> totals;
  std::vector<CaseResult> all;
  for (const ValidatedCall& call : calls) {
    all.insert(all.end(), call.cases.begin(), call.cases.end());
    std::vector<std::string> passed;
    std::string failures;
    for (const CaseResult& result : call.cases) {
      ++totals[result.status];
      const std::string label = implementation_label(*result.config);
      if (result.status != CaseStatus::failed) passed.push_back(label);
      if (result.status == CaseStatus::failed)
        failures += fmt::format("FAILED  {}: {}: {}\n", call.label, label, result.message);
    }
    const bool empty = call.cases.front().status == CaseStatus::empty;
    if (!passed.empty()) text += fmt::format("{:6}  {}: {}\n", empty ? "empty" : "ok", call.label, join(passed, ", "));
    text += failures;
  }
  if (const std::string errors = precision_errors_text(all); !errors.empty()) text += errors + "\n";
  text += counted(totals[CaseStatus::untimed], "case") + " passed";
  if (totals[CaseStatus::empty] > 0) text += fmt::format(", {} with an empty domain", totals[CaseStatus::empty]);
  if (totals[CaseStatus::failed] > 0) text += fmt::format(", {} failed", totals[CaseStatus::failed]);
  return printable(text + ".\n", true);
}

}  // namespace stencilbench::inline report
