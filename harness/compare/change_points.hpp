#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "compare/segmentation.hpp"

namespace stencilbench::inline compare {

/// In fewer values than this, no change is found.
constexpr std::size_t shortest_sequence = 2 * shortest_piece;

enum class ChangeKind : std::uint8_t { step, drift };
constexpr auto names_of(ChangeKind /*any*/) { return std::array{"step", "drift"}; }

struct LevelChange {
  ChangeKind kind = ChangeKind::step;
  /// The last value before a step and the first after it, outliers aside; the first and the last value of a drift.
  std::size_t from = 0;
  std::size_t to = 0;
  /// The level after minus the level before.
  double size = 0;
  /// The values that show those two levels.
  IndexRange before;
  IndexRange after;
};

struct LevelChanges {
  /// The standard deviation of single values, which steps and outliers do not inflate. Infinite if there are too few.
  double noise = 0;
  /// In order.
  std::vector<LevelChange> changes;
};

/// Fits flat and sloping pieces to logarithms of times, and returns the steps and drifts of at least `least_size`.
/// Pure noise gives one with a chance of about `risk`. NaN marks a gap. A level must last for three values at either
/// end, and for five if the sequence then turns back; anything shorter is an outlier.
LevelChanges find_level_changes(const std::vector<double>& values, double least_size, double risk);

}  // namespace stencilbench::inline compare
