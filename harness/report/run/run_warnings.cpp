#include "report/run/run_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compare/stored.hpp"
#include "report/ratios.hpp"
#include "report/run/variant_table.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string disturbance_sentence(const Run& run) {
  const auto timed = std::ranges::count(run.cases, CaseStatus::timed, &CaseResult::status);
  const auto disturbed = [](const CaseResult& result) { return is_disturbed(result); };
  const CaseResult& first = *std::ranges::find_if(run.cases, disturbed);
  return fmt::format(
      "This run was disturbed, even after retakes, in {} of {} (in the first, {}). Their times and shares of bandwidth "
      "may be far off, and the history leaves them out. Run again on a quiet machine.",
      std::ranges::count_if(run.cases, disturbed), counted(timed, "timed case"), case_detail(first, fact::disturbance));
}

/// With a warm cache there is no such limit: what a stencil reuses may fit where the probe's arrays do not.
bool outruns_the_probe(const Run& run, const CaseResult& result) {
  constexpr double largest_sound_share = 1.05;
  return bandwidth_fraction(run, result).value_or(0) > largest_sound_share &&
         result.config->cache == CacheState::cold && !is_disturbed(result);
}

/// By a number that is least for the worst.
using WeakSpots = std::multimap<double, WeakSpot>;

/// A short run has wide intervals, which must not hide a large loss.
bool is_clearly_slower(const Measured& speedup) {
  constexpr double certain_loss = 0.98;
  constexpr double large_loss = 0.8;
  return speedup.value < large_loss || (speedup.interval && speedup.interval->high < certain_loss);
}

void add_worst(std::vector<WeakSpot>& named, const char* lead, const WeakSpots& spots) {
  constexpr std::size_t most_named = 5;
  auto next = spots.begin();
  for (std::size_t i = 0; i < std::min(spots.size(), most_named); ++i, ++next)
    named.push_back({fmt::format("{}: {}", lead, next->second.sentence), next->second.result});
  if (spots.size() > most_named) named.push_back({fmt::format("{}: {} more", lead, spots.size() - most_named)});
}

}  // namespace

std::vector<std::string> warnings_about(const Run& run) {
  std::vector<std::string> warnings;
  if (is_disturbed(run)) warnings.push_back(disturbance_sentence(run));
  std::vector<const CaseResult*> warned;
  std::vector<const CaseResult*> too_fast;
  std::vector<const CaseResult*> assuming;
  for (const CaseResult& result : run.cases) {
    if (result.details.contains(fact::warning)) warned.push_back(&result);
    if (result.details.contains(fact::assumed) && has_usable_times(result)) assuming.push_back(&result);
    if (outruns_the_probe(run, result)) too_fast.push_back(&result);
  }
  const auto named = [](const std::vector<const CaseResult*>& cases) {
    return cases[0]->name + (cases.size() > 1 ? " and " + counted(std::ssize(cases) - 1, "more case") : "");
  };
  if (!warned.empty())
    warnings.push_back(fmt::format("{}: {}.", named(warned), case_detail(*warned[0], fact::warning)));
  if (!too_fast.empty()) {
    warnings.push_back(
        fmt::format("{}: faster than the bandwidth probe, so the share says little. The call may be too small for "
                    "memory to limit it, or write only zeros.",
                    named(too_fast)));
  }
  if (!assuming.empty()) {
    warnings.push_back(
        fmt::format("{}: timed with assumed inputs (in the first, {}). A call description can give them.",
                    named(assuming), case_detail(*assuming[0], fact::assumed)));
  }
  for (const std::string& line : left_out_of(run.info)) warnings.push_back("Left out: " + line);
  return warnings;
}

std::string empty_nest_sentence(const Run& run) {
  std::vector<double> seconds;
  for (const CaseResult& result : run.cases) {
    if (const auto empty = case_metric(result, fact::empty_nest_seconds)) seconds.push_back(*empty);
  }
  if (seconds.empty()) return "";
  return fmt::format("An empty OpenACC nest takes {} by the same clock. The references' times include that.",
                     format_seconds(median(seconds)));
}

std::vector<WeakSpot> weak_spots_in(const Run& run, bool with_intervals) {
  WeakSpots behind_reference;
  WeakSpots behind_unfused;
  WeakSpots spilling;
  // Leaving out a pass is meant to cost something.
  const auto is_whole = [](const CaseResult& result) {
    return result.config && !result.config->axes.contains("without");
  };
  for (const VariantRow& row : variant_rows(run, is_whole)) {
    const CaseResult& main = row.main();
    const std::string where = row.name + " on " + row.setting;
    for (const CaseResult* other : row.cases) {
      if (other == &main || !(other->is(ImplementationKind::reference) || other->config->fusion == Fusion::off))
        continue;
      const std::optional<Measured> speedup = paired_speedup(*other, main);
      if (!speedup || !is_clearly_slower(*speedup)) continue;
      const std::string sentence =
          fmt::format("{}, {}{}", with_intervals ? ratio_text(*speedup) : ratio_text(speedup->value), where,
                      is_disturbed(main) || is_disturbed(*other) ? " (disturbed)" : "");
      (other->is(ImplementationKind::reference) ? behind_reference : behind_unfused)
          .emplace(speedup->value, WeakSpot{sentence, &main});
    }
    if (const double spilled = case_metric(main, figure::spill_bytes).value_or(0); spilled > 0)
      spilling.emplace(-spilled, WeakSpot{fmt::format("{:.0f} bytes, {}", spilled, where), &main});
  }
  std::vector<WeakSpot> named;
  add_worst(named, "Slower than the reference", behind_reference);
  add_worst(named, "Slower than with fusion off", behind_unfused);
  add_worst(named, "Spills registers", spilling);
  return named;
}

}  // namespace stencilbench::inline report
