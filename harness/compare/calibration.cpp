#include "compare/calibration.hpp"

#include <algorithm>
#include <numeric>

#include "compare/paired.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"

namespace stencilbench::inline compare {

void CalibrationSeries::add(const CaseResult& result, const DecisionRule& rule, double seconds) {
  constexpr std::size_t remembered_runs = 10;
  const std::vector<Sample>& base = result.replay->base_samples;
  const Judgement judgement = judge_paired(process_log_ratios(result.samples, base), rule);
  ++verdicts[judgement.verdict];
  ratios.push_back(judgement.change.ratio);
  seconds_spent.push_back(seconds);
  disturbed += is_disturbed(result) ? 1 : 0;
  std::vector<double>& times = base_times[result.name];
  const auto earlier = std::span(times).last(std::min(times.size(), remembered_runs));
  mean_rule_trials += earlier.empty() ? 0 : 1;
  mean_rule_alerts += exceeds_earlier_mean(typical_seconds(result.samples), earlier) ? 1 : 0;
  times.push_back(typical_seconds(base));
}

bool exceeds_earlier_mean(double latest, std::span<const double> earlier, double margin) {
  if (earlier.empty()) return false;
  const double mean = std::accumulate(earlier.begin(), earlier.end(), 0.0) / static_cast<double>(earlier.size());
  return latest > mean * (1 + margin);
}

}  // namespace stencilbench::inline compare
