#include "report/ratios.hpp"

#include <algorithm>
#include <cmath>

#include "compare/paired.hpp"
#include "compare/stored.hpp"
#include "results/summary.hpp"

namespace stencilbench {
namespace {

/// Intervals lie around a mean and the figures shown are medians, which can fall just outside.
Measured covering(double value, const std::optional<Interval>& interval) {
  if (!interval) return {value};
  return {value, Interval{std::min(interval->low, value), std::max(interval->high, value)}};
}

}  // namespace

Measured Measured::times(double factor) const {
  if (!interval) return {value * factor};
  return {value * factor, Interval{interval->low * factor, interval->high * factor}};
}

Measured Measured::reciprocal() const {
  if (!interval) return {1 / value};
  return {1 / value, Interval{1 / interval->high, 1 / interval->low}};
}

std::optional<Measured> measured_seconds(const CaseResult& result) {
  if (!has_usable_times(result)) return std::nullopt;
  std::vector<double> logarithms = process_medians(result.samples);
  for (double& value : logarithms) value = std::log(value);
  return covering(typical_seconds(result.samples), judge(trimmed_mean(logarithms, 0.1), {}).change.interval);
}

std::optional<Measured> paired_speedup(const CaseResult& slow, const CaseResult& fast) {
  if (!has_usable_times(slow) || !has_usable_times(fast)) return std::nullopt;
  const std::optional<double> ratio = paired_ratio(slow.samples, fast.samples);
  if (!ratio) return std::nullopt;
  return covering(*ratio, judge_paired(process_log_ratios(slow.samples, fast.samples), {}).change.interval);
}

std::optional<Measured> unpaired_speedup(const CaseResult& slow, const CaseResult& fast) {
  const std::optional<Measured> own = measured_seconds(fast);
  if (!own || !has_usable_times(slow)) return std::nullopt;
  const Measured speedup = own->reciprocal().times(typical_seconds(slow.samples));
  if (slow.samples.size() == 1) return speedup;
  return covering(speedup.value, judge_stored(fast.samples, slow.samples, {}, 0).judgement.change.interval);
}

}  // namespace stencilbench
