#include "report/run/run_attention.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/conditions.hpp"
#include "report/ratios.hpp"
#include "report/run/variant_table.hpp"
#include "results/gpu_figures.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// Sentences, each with a number by which the worst sorts first.
using WeakSpots = std::vector<std::pair<double, std::string>>;

/// A short run has wide intervals, which must not hide a large loss.
bool is_clearly_slower(const Measured& speedup) {
  constexpr double certain_loss = 0.98;
  constexpr double large_loss = 0.8;
  return speedup.value < large_loss || (speedup.interval && speedup.interval->high < certain_loss);
}

void add_worst(std::vector<std::string>& sentences, const char* lead, WeakSpots spots) {
  constexpr std::size_t most_named = 5;
  std::sort(spots.begin(), spots.end());
  for (std::size_t i = 0; i < std::min(spots.size(), most_named); ++i)
    sentences.push_back(fmt::format("{}: {}", lead, spots[i].second));
  if (spots.size() > most_named) sentences.push_back(fmt::format("{}: {} more", lead, spots.size() - most_named));
}

}  // namespace

std::vector<std::string> weak_spots_in(const Run& run) {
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
      (other->is(ImplementationKind::reference) ? behind_reference : behind_unfused)
          .emplace_back(speedup->value, fmt::format("{}, {}", ratio_text(speedup->value), where));
    }
    if (const double spilled = case_metric(main, figure::spill_bytes).value_or(0); spilled > 0)
      spilling.emplace_back(-spilled, fmt::format("{:.0f} bytes, {}", spilled, where));
  }
  std::vector<std::string> sentences;
  add_worst(sentences, "Slower than the reference", std::move(behind_reference));
  add_worst(sentences, "Slower than with fusion off", std::move(behind_unfused));
  add_worst(sentences, "Spills registers", std::move(spilling));
  return sentences;
}

}  // namespace stencilbench::inline report
