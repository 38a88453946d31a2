#include "compare/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <numeric>

#include "support/error.hpp"

namespace stencilbench::inline compare {

/// Long double, Boost's default, is several times slower and buys nothing here.
using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

Estimate trimmed_mean(std::vector<double> values, double trim) {
  ensure(!values.empty(), "the mean of no values");
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const auto cut = static_cast<std::ptrdiff_t>(count * trim);
  const auto first = values.begin() + cut;
  const auto last = values.end() - cut;
  const auto kept = static_cast<double>(last - first);
  const double mean = std::accumulate(first, last, 0.0) / kept;
  if (kept < 2) return {mean, 0, 0};

  // The error comes from the winsorised values: those that were cut count as the nearest that was kept.
  std::fill(values.begin(), first, *first);
  std::fill(last, values.end(), *(last - 1));
  const double centre = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return {mean, std::sqrt(squares / (kept * (kept - 1))), kept - 1};
}

Estimate difference(const Estimate& from, const Estimate& to) {
  const double from_variance = from.standard_error * from.standard_error;
  const double to_variance = to.standard_error * to.standard_error;
  const double variance = from_variance + to_variance;
  Estimate result{to.value - from.value, std::sqrt(variance), std::min(from.degrees_of_freedom, to.degrees_of_freedom)};
  if (result.degrees_of_freedom > 0 && variance > 0) {
    result.degrees_of_freedom = 1 / (std::pow(from_variance / variance, 2) / from.degrees_of_freedom +
                                     std::pow(to_variance / variance, 2) / to.degrees_of_freedom);
  }
  return result;
}

double error_bound(const Estimate& estimate, double risk) {
  ensure(estimate.degrees_of_freedom > 0, "an error bound from a single observation");
  const boost::math::students_t_distribution<double, InDoubles> distribution(estimate.degrees_of_freedom);
  return estimate.standard_error * quantile(complement(distribution, risk));
}

std::pair<double, double> rate_interval(int successes, int trials) {
  constexpr double risk_per_side = 0.025;
  const double failures = trials - successes;
  const auto bound = [](double hits, double misses) {
    return hits == 0 ? 0 : boost::math::ibeta_inv(hits, misses + 1, risk_per_side, InDoubles());
  };
  return {bound(successes, failures), 1 - bound(failures, successes)};
}

}  // namespace stencilbench::inline compare
