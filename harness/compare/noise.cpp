#include "compare/noise.hpp"

#include <algorithm>
#include <cmath>

#include "results/summary.hpp"

namespace stencilbench::inline compare {
namespace {

/// For normal noise, five median gaps are 3.4 standard deviations of a gap, which one gap in 1300 exceeds.
constexpr double largest_gap_in_medians = 5;
/// Rounded or repeated times can agree exactly, and no machine is steadier than 0.1%.
constexpr double least_noise = 0.001;
/// Beyond this, the long-run spread grows without bound (here it is threefold), and would hide real drifts.
constexpr double largest_correlation = 0.8;
/// A step that passes as noise adds up to this many gaps' worth to the variance at lag 2 over that at lag 1.
constexpr double gaps_added_by_steps = 4;
/// In standard deviations. Normal noise exceeds it once in 2000 values.
constexpr double outlier_distance = 3.5;
/// A median of nine is not moved by four outliers, which is the longest run that does not count as a level.
constexpr std::size_t widest_radius = 4;
/// A median of five at an end lets a new level of three values stand.
constexpr std::size_t narrowest_radius = 2;
/// A side's median needs three values to outvote one outlier. With more than seven it would reach past short levels.
constexpr std::ptrdiff_t fewest_on_a_side = 3;
constexpr std::ptrdiff_t most_on_a_side = 7;

/// Half the mean square difference of values `lag` apart, leaving out differences that noise does not explain.
double variance_at_lag(const std::vector<double>& values, std::size_t lag) {
  std::vector<double> gaps;
  gaps.reserve(values.size());
  for (std::size_t i = lag; i < values.size(); ++i) gaps.push_back(std::abs(values[i] - values[i - lag]));
  const double largest_gap = largest_gap_in_medians * median(gaps);
  std::erase_if(gaps, [&](double gap) { return gap > largest_gap; });
  double squares = 0;
  for (const double gap : gaps) squares += gap * gap;
  return std::max(squares / (2 * static_cast<double>(gaps.size())), least_noise * least_noise);
}

/// The median of nine values around `index`, or of as few as five near an end.
double local_median(const std::vector<double>& values, std::size_t index) {
  const std::size_t centre = std::clamp<std::size_t>(index, narrowest_radius, values.size() - 1 - narrowest_radius);
  const std::size_t radius = std::min({widest_radius, centre, values.size() - 1 - centre});
  return median({values.begin() + centre - radius, values.begin() + centre + radius + 1});
}

}  // namespace

Noise measure_noise(const std::vector<double>& values) {
  const double near = variance_at_lag(values, 1);
  // Under first-order autoregression the two lags give the correlation. A short sequence shows some by chance (one
  // standard error is 1/sqrt(n)), or through its steps, so that much is taken off.
  const double measured = variance_at_lag(values, 2) / near - 1;
  const double correlation =
      std::clamp(measured - 1 / std::sqrt(values.size()) - gaps_added_by_steps / static_cast<double>(values.size()),
                 0.0, largest_correlation);
  const double variance = near / (1 - correlation);
  return {std::sqrt(variance), std::sqrt(variance * (1 + correlation) / (1 - correlation))};
}

std::vector<bool> find_outliers(const std::vector<double>& values) {
  const double limit = outlier_distance * std::sqrt(variance_at_lag(values, 1));
  std::vector<bool> outliers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = values.begin() + static_cast<std::ptrdiff_t>(i);
    const auto is_near = [&](double level) { return std::abs(*value - level) <= limit; };
    if (is_near(local_median(values, i))) continue;
    // Beside a step, the local median is the extreme of one level, so each side is asked too.
    const auto before = std::min<std::ptrdiff_t>(value - values.begin(), most_on_a_side);
    const auto after = std::min<std::ptrdiff_t>(values.end() - value - 1, most_on_a_side);
    outliers[i] = !(before >= fewest_on_a_side && is_near(median({value - before, value}))) &&
                  !(after >= fewest_on_a_side && is_near(median({value + 1, value + 1 + after})));
  }
  return outliers;
}

}  // namespace stencilbench::inline compare
