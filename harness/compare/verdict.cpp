#include "compare/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "support/error.hpp"

namespace stencilbench::inline compare {

void require_valid(const DecisionRule& rule) {
  if (!(rule.threshold > 0 && rule.threshold <= 10)) {
    fail("the threshold must be above 0% and at most 1000%, but is {:g}%", rule.threshold * 100);
  }
  if (!(rule.alpha >= 1e-9 && rule.alpha < 0.5)) {
    fail("alpha must be at least 1e-9 and below 0.5, but is {:g}", rule.alpha);
  }
}

Judgement judge(const Estimate& log_ratio, const DecisionRule& rule, double risk_share, double bias) {
  Judgement judgement{Verdict::inconclusive, {std::exp(log_ratio.value), std::nullopt}};
  if (log_ratio.degrees_of_freedom <= 0) return judgement;

  constexpr double interval_risk_per_side = 0.025;
  const auto bound = [&](double risk) { return error_bound(log_ratio, risk * risk_share) + bias; };
  const double half_width = bound(interval_risk_per_side);
  judgement.change.interval = {std::exp(log_ratio.value - half_width), std::exp(log_ratio.value + half_width)};

  const double size = std::abs(log_ratio.value);
  const double threshold = std::log1p(rule.threshold);
  if (size + half_width <= threshold) {
    judgement.verdict = Verdict::unchanged;
  } else if (size > std::max(threshold, half_width)) {
    const bool is_real = size > bound(rule.alpha / std::max(rule.family_size, 1));
    // Without this, noise would often lift a real but harmless change over the threshold.
    const bool is_not_small = size > threshold / 2 + bound(rule.alpha / 5);
    if (is_real && is_not_small) judgement.verdict = log_ratio.value > 0 ? Verdict::regressed : Verdict::improved;
  }
  return judgement;
}

}  // namespace stencilbench::inline compare
