#pragma once

#include <cstddef>
#include <vector>

namespace stencilbench::inline compare {

constexpr std::size_t shortest_piece = 3;

/// The indices from `begin` up to, but not including, `end`.
struct IndexRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
};

/// A flat or sloping line through some of the values.
struct Piece {
  IndexRange range;
  /// Relative to the first value of the whole sequence.
  double mean = 0;
  /// The last fitted value minus the first.
  double rise = 0;
  /// The squared error, up to a constant for each value, plus the penalty for a slope.
  double cost = 0;

  double first() const { return mean - rise / 2; }
  double last() const { return mean + rise / 2; }
  /// The variance of the fitted value at either end, in units of the noise's.
  double end_variance() const { return (rise == 0 ? 1.0 : 4.0) / static_cast<double>(range.size()); }
};

/// Cuts a sequence into the pieces that minimise the squared error, where a cut costs `penalty` and a slope a little
/// less. The search is greedy, and takes O(n log n) time for each cut. Needs at least one value.
std::vector<Piece> segment(const std::vector<double>& values, double penalty);

}  // namespace stencilbench::inline compare
