#include "report/run/run_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/case_wording.hpp"
#include "report/comparison/comparison_wording.hpp"
#include "report/counterparts.hpp"
#include "report/ratios.hpp"
#include "report/run/precision_report.hpp"
#include "report/run/run_parts.hpp"
#include "report/run/run_warnings.hpp"
#include "report/text_table.hpp"
#include "results/axes.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// Ratios, each with the variant that it belongs to.
using NamedRatios = std::vector<std::pair<double, std::string>>;

double geometric_mean_of(const NamedRatios& ratios) {
  return geometric_mean(mapped(ratios, [](const auto& ratio) { return ratio.first; }));
}

std::optional<double> speedup_of(const Run& run, const CaseResult& result) {
  const CaseResult* partner = speedup_partner(run, result);
  return partner == nullptr ? std::nullopt : paired_ratio(partner->samples, result.samples);
}

/// What the case's speedup is over, in words.
std::string partner_label(const Run& run, const CaseResult& result) {
  if (result.reference_name.empty()) return "fusion=off";
  return fmt::format("the {} references", reference_directives(run.info, *speedup_partner(run, result)));
}

/// Its time over that of the same case with every pass.
std::optional<double> cost_of_omission(const Run& run, const CaseResult& result) {
  CaseConfig whole = *result.config;
  const CaseResult* full = whole.axes.erase("without") == 0 ? nullptr : find_case(run, case_name(whole));
  return full == nullptr ? std::nullopt : paired_ratio(result.samples, full->samples);
}

std::string speedup_table(const std::string& partner, const std::map<std::string, NamedRatios>& speedups) {
  TextTable table({{"speedup over " + partner}, {"cases", Align::right}, {"geometric mean", Align::right}, {"least"}});
  for (const auto& [label, ratios] : speedups) {
    if (ratios.size() < 2) continue;
    const auto& [least, where] = *std::ranges::min_element(ratios);
    table.add_row({label, std::to_string(ratios.size()), ratio_text(geometric_mean_of(ratios)),
                   ratio_text(least) + "  " + where});
  }
  return table.empty() ? "" : "\n" + table.render();
}

std::string speedup_means(const Run& run) {
  std::map<std::string, std::map<std::string, NamedRatios>, std::greater<>> by_partner;
  for (const CaseResult& result : run.cases) {
    if (cost_of_omission(run, result)) continue;
    const CaseConfig& config = *result.config;
    const std::string precision = axis::precision.value_in(config);
    const std::string label = implementation_label(config) +
                              (precision == axis::precision.usual ? "" : ", " + precision) + ", " + config.grid;
    if (const auto speedup = speedup_of(run, result))
      by_partner[partner_label(run, result)][label].emplace_back(*speedup, variant_name(result));
    for (const Gain& gain : further_gains(run, result))
      by_partner[gain.over][label].emplace_back(gain.speedup.value, variant_name(result));
  }
  std::string text;
  for (const auto& [partner, speedups] : by_partner) text += speedup_table(partner, speedups);
  return text;
}

std::string omission_table(const Run& run) {
  std::map<std::string, NamedRatios> costs;
  for (const CaseResult& result : run.cases) {
    if (const auto cost = cost_of_omission(run, result))
      costs[implementation_label(*result.config)].emplace_back(*cost, variant_name(result));
  }
  TextTable table(
      {{"time against the whole pipeline"}, {"cases", Align::right}, {"geometric mean", Align::right}, {"most"}});
  for (const auto& [label, ratios] : costs) {
    const auto& [most, where] = *std::ranges::max_element(ratios);
    table.add_row({label, std::to_string(ratios.size()), format_change(geometric_mean_of(ratios)),
                   format_change(most) + "  " + where});
  }
  return table.empty() ? "" : "\n" + table.render();
}

/// The gravest comes last, where a terminal leaves it in sight.
std::string attention_text(const Run& run, bool verdict_follows) {
  std::vector<std::string> items;
  std::set<std::string> empty_calls;
  for (const CaseResult& result : run.cases) {
    if (result.status == CaseStatus::empty && empty_calls.insert(call_label(*result.config)).second)
      items.push_back(fmt::format("Not timed: {}: {}", call_label(*result.config), result.message));
  }
  for (std::string& spot : weak_spots_in(run)) items.push_back(std::move(spot));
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
  const std::string text = time_table(run, comparison) + speedup_means(run) + omission_table(run) +
                           untimed_tables(run) + spill_report(run) + sweep_ranking(run) +
                           precision_errors_text(run.cases) + "\n" + conditions_of(run) + remarks +
                           attention_text(run, comparison.has_value());
  return text.substr(text.starts_with('\n') ? 1 : 0);
}

}  // namespace stencilbench::inline report
