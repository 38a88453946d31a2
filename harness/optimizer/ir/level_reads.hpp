#pragma once

#include <vector>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// Where in a column one load of a map matters.
struct LevelRead {
  Expr load;
  /// The levels of the field. For a level that data gives, those of the map, moved by any constant that is added.
  Range levels;
  /// It matters at one level at most, as a scan's first value does.
  bool single_level = false;
  /// The conditions on field values under which it matters.
  std::vector<Expr> masks;
};

/// One for each load with levels, and each value or condition that uses it.
std::vector<LevelRead> level_reads(const Program& program, const Map& map);

}  // namespace stencilbench::ir
