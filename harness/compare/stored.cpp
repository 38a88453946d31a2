#include "compare/stored.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline compare {
namespace {

std::optional<double> reference_shift(const CaseInRun& base, const CaseInRun& candidate) {
  const CaseResult* before = find_case(base.run, base.result.reference_name);
  const CaseResult* after = find_case(candidate.run, candidate.result.reference_name);
  if (before == nullptr || after == nullptr || !has_usable_times(*before) || !has_usable_times(*after)) return {};
  // A reference that was rewritten or built differently says nothing about the machine.
  if (before->bundle_digest != after->bundle_digest || base.run.info.compiler != candidate.run.info.compiler) return {};
  return std::abs(std::log(typical_seconds(after->samples) / typical_seconds(before->samples)));
}

std::optional<double> probe_rate(const CaseInRun& side) {
  if (!side.result.config) return std::nullopt;
  if (const auto paired = case_metric(side.result, fact::probe_rate)) return paired;
  return measured_bandwidth(side.run, side.result.config->threads, side.result.config->cache);
}

std::vector<double> logarithms(const std::vector<double>& values) {
  return mapped(values, [](double value) { return std::log(value); });
}

/// The log time of one run.
struct RunLevel {
  Estimate estimate;
  std::size_t processes = 0;
};

RunLevel run_level(const std::vector<Sample>& samples) {
  const std::vector<double> medians = logarithms(process_medians(samples));
  if (medians.size() > 1) return {trimmed_mean(medians, 0), medians.size()};
  // The median's error is taken from the trimmed mean's, which it exceeds by at most this factor for normal noise.
  constexpr double median_inefficiency = 1.25;
  const Estimate repetitions = trimmed_mean(logarithms(seconds_of(samples)), 0.2);
  return {{medians.front(), repetitions.standard_error * median_inefficiency, repetitions.degrees_of_freedom}, 1};
}

/// A lone process is taken to vary as much as those of the other run, if that is more than its repetitions show.
void borrow_process_spread(RunLevel& lone, const RunLevel& other) {
  const double spread = other.estimate.standard_error * std::sqrt(other.processes);
  if (lone.processes > 1 || other.processes == 1 || lone.estimate.degrees_of_freedom == 0) return;
  if (spread > lone.estimate.standard_error) {
    lone.estimate = {lone.estimate.value, spread, other.estimate.degrees_of_freedom};
  }
}

}  // namespace

double drift_allowance(const CaseInRun& base, const CaseInRun& candidate, std::optional<double> margin) {
  const std::optional<double> reference = reference_shift(base, candidate);
  const std::optional<double> rate_before = probe_rate(base);
  const std::optional<double> rate_after = probe_rate(candidate);
  const double probe = rate_before && rate_after ? std::abs(std::log(*rate_after / *rate_before)) : 0;
  return std::max(reference.value_or(0), probe) + std::log1p(margin.value_or(reference ? 0.15 : 0.30));
}

StoredJudgement judge_stored(const std::vector<Sample>& base, const std::vector<Sample>& candidate,
                             const DecisionRule& rule, double allowance) {
  RunLevel before = run_level(base);
  RunLevel after = run_level(candidate);
  borrow_process_spread(before, after);
  borrow_process_spread(after, before);
  const Judgement judgement = judge(difference(before.estimate, after.estimate), rule, 1, allowance);
  if (!judgement.change.interval) return {judgement, "a single sample shows nothing of the noise"};

  std::string caveat = fmt::format("allows {:.0f}% for drift between runs", std::expm1(allowance) * 100);
  if (before.processes == 1 || after.processes == 1) caveat += "; a single process does not show how processes vary";
  return {judgement, std::move(caveat)};
}

bool has_usable_times(const CaseResult& result) {
  const auto is_time = [](const Sample& sample) { return sample.seconds > 0 && std::isfinite(sample.seconds); };
  return !result.samples.empty() && std::ranges::all_of(result.samples, is_time);
}

}  // namespace stencilbench::inline compare
