#pragma once

#include <vector>

namespace stencilbench::inline compare {

/// The noise of a sequence of logarithms of times, measured between neighbours so that steps do not inflate it.
struct Noise {
  /// The standard deviation of one value.
  double spread = 0;
  /// The same, enlarged so that it gives the error of a long mean even if neighbours are correlated.
  double long_run_spread = 0;
};

/// Needs at least five values.
Noise measure_noise(const std::vector<double>& values);

/// Marks each value that is far from the median of its neighbours, which the values beside a step are not.
/// Needs at least five values.
std::vector<bool> find_outliers(const std::vector<double>& values);

}  // namespace stencilbench::inline compare
