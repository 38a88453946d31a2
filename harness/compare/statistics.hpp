#pragma once

#include <utility>
#include <vector>

namespace stencilbench::inline compare {

/// A value whose error, divided by `standard_error`, follows Student's t.
struct Estimate {
  double value = 0;
  double standard_error = 0;
  /// 0 if there was a single observation, so that the error is unknown.
  double degrees_of_freedom = 0;
};

/// The mean without the share `trim` (below 0.5, rounded down to whole values) at each end, with Tukey and
/// McLaughlin's standard error. With no trimming it is the plain mean and its error. Needs at least one value.
Estimate trimmed_mean(std::vector<double> values, double trim);

/// `to` minus `from`, for independent estimates, with Welch's degrees of freedom.
Estimate difference(const Estimate& from, const Estimate& to);

/// The distance by which the estimate exceeds the truth with probability `risk`. Needs degrees of freedom.
double error_bound(const Estimate& estimate, double risk);

/// The exact (Clopper and Pearson) 95% interval of a rate, as its two ends. Needs at least one trial.
std::pair<double, double> rate_interval(int successes, int trials);

}  // namespace stencilbench::inline compare
