#include "compare/noise.hpp"

#include <algorithm>
#include <cmath>

#include "results/summary.hpp"

namespace stencilbench {
namespace {

/// Half the mean square difference of values `lag` apart, leaving out differences that noise does not explain.
double variance_at_lag(const std::vector<double>& values, std::size_t lag) {
  std::vector<double> gaps;
  gaps.reserve(values.size());
  for (std::size_t i = lag; i < values.size(); ++i) gaps.push_back(std::abs(values[i] - values[i - lag]));
  // For normal noise, five median gaps are 3.4 standard deviations.
  const double largest_gap = 5 * median(gaps);
  std::erase_if(gaps, [&](double gap) { return gap > largest_gap; });
  double squares = 0;
  for (const double gap : gaps) squares += gap * gap;
  constexpr double least_spread = 0.001;
  return std::max(squares / (2 * static_cast<double>(gaps.size())), least_spread * least_spread);
}

/// The median of nine values around `index`, or of as few as five near an end.
double local_median(const std::vector<double>& values, std::size_t index) {
  const std::size_t centre = std::clamp<std::size_t>(index, 2, values.size() - 3);
  const std::size_t radius = std::min({std::size_t{4}, centre, values.size() - 1 - centre});
  return median({values.begin() + centre - radius, values.begin() + centre + radius + 1});
}

}  // namespace

Noise measure_noise(const std::vector<double>& values) {
  const double near = variance_at_lag(values, 1);
  // Under first-order autoregression the two lags give the correlation. A short sequence shows some by chance, or
  // through its steps, so that much is taken off.
  const double measured = variance_at_lag(values, 2) / near - 1;
  const double correlation =
      std::clamp(measured - 1 / std::sqrt(values.size()) - 4.0 / static_cast<double>(values.size()), 0.0, 0.8);
  const double variance = near / (1 - correlation);
  return {std::sqrt(variance), std::sqrt(variance * (1 + correlation) / (1 - correlation))};
}

std::vector<bool> find_outliers(const std::vector<double>& values) {
  const double limit = 3.5 * std::sqrt(variance_at_lag(values, 1));
  std::vector<bool> outliers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = values.begin() + static_cast<std::ptrdiff_t>(i);
    const auto is_near = [&](double level) { return std::abs(*value - level) <= limit; };
    if (is_near(local_median(values, i))) continue;
    // Beside a step, the local median is the extreme of one level, so each side is asked too.
    const auto before = std::min<std::ptrdiff_t>(value - values.begin(), 7);
    const auto after = std::min<std::ptrdiff_t>(values.end() - value - 1, 7);
    outliers[i] = !(before >= 3 && is_near(median({value - before, value}))) &&
                  !(after >= 3 && is_near(median({value + 1, value + 1 + after})));
  }
  return outliers;
}

}  // namespace stencilbench
