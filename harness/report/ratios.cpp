#include "report/ratios.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compare/paired.hpp"
#include "compare/stored.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"

namespace stencilbench::inline report {
namespace {

/// Intervals lie around a mean and the figures shown are medians, which can fall just outside.
Measured covering(double value, const std::optional<Interval>& interval) {
  if (!interval) return {value};
  return {value, Interval{std::min(interval->low, value), std::max(interval->high, value)}};
}

/// The ends of an interval have the form and the unit of the value.
std::string with_interval(const Measured& figure, std::string (*text)(double)) {
  if (!figure.interval) return text(figure.value);
  if (says_nothing(*figure.interval)) return fmt::format("{} [{}]", text(figure.value), too_few_processes);
  return fmt::format("{} [{}, {}]", text(figure.value), text(figure.interval->low), text(figure.interval->high));
}

}  // namespace

bool says_nothing(const Interval& interval) {
  constexpr double widest_factor = 4;
  return interval.high > widest_factor * interval.low;
}

std::string ratio_text(double ratio) {
  constexpr double most_decimals = 6;
  const double decimals = ratio >= 100   ? 0
                          : ratio >= 0.1 ? 2
                                         : std::min(most_decimals, 1 - std::floor(std::log10(ratio)));
  return fmt::format("{:.{}f}x", ratio, static_cast<int>(decimals));
}

std::string ratio_text(const Measured& ratio) { return with_interval(ratio, ratio_text); }

std::string share_text(const std::optional<Measured>& share) {
  return share ? with_interval(*share, [](double value) { return fmt::format("{:.0f}%", 100 * value); }) : "";
}

double geometric_mean(const std::vector<double>& ratios) {
  double sum = 0;
  for (const double ratio : ratios) sum += std::log(ratio);
  return std::exp(sum / static_cast<double>(ratios.size()));
}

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

std::optional<Measured> measured_share(const Run& run, const CaseResult& result) {
  const std::optional<double> share = bandwidth_fraction(run, result);
  if (!share) return std::nullopt;
  const auto low = case_metric(result, fact::bandwidth_fraction_low);
  const auto high = case_metric(result, fact::bandwidth_fraction_high);
  return low && high ? Measured{*share, Interval{*low, *high}} : Measured{*share};
}

const CaseResult* speedup_partner(const Run& run, const CaseResult& result) {
  if (!result.reference_name.empty()) return find_case(run, result.reference_name);
  if (!result.is(ImplementationKind::generated) || result.config->fusion == Fusion::off) return nullptr;
  CaseConfig unfused = *result.config;
  unfused.fusion = Fusion::off;
  return find_case(run, case_name(unfused));
}

bool has_drifted(const CaseResult& slow, const CaseResult& fast) {
  const std::optional<Measured> speedup = paired_speedup(slow, fast);
  return speedup && medians_disagree(typical_seconds(slow.samples) / typical_seconds(fast.samples), speedup->value);
}

std::optional<Measured> unpaired_speedup(const CaseResult& slow, const CaseResult& fast) {
  const std::optional<Measured> own = measured_seconds(fast);
  if (!own || !has_usable_times(slow)) return std::nullopt;
  const Measured speedup = own->reciprocal().times(typical_seconds(slow.samples));
  if (slow.samples.size() == 1) return speedup;
  return covering(speedup.value, judge_stored(fast.samples, slow.samples, {}, 0).judgement.change.interval);
}

}  // namespace stencilbench::inline report
