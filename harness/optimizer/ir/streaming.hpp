#pragma once

#include <optional>
#include <vector>

#include "optimizer/ir/program.hpp"

// Which stores can go past a CPU's cache.
namespace stencilbench::ir {

/// An output with columns of doubles or floats.
bool is_streamable(const Argument& field);

/// The part of a store's condition that depends on the level.
struct WrittenLevels {
  Expr condition;
  /// It is the same in all columns for which these have the same answers.
  std::vector<Expr> column_tests;
};

/// Nothing if data decides, so that it is not known beforehand which cache lines are written whole.
std::optional<WrittenLevels> written_levels(const Assignment& store);

/// Whether the map streams the whole lines of this field.
bool streams(const Map& map, const std::string& field, const Schedule& schedule);

}  // namespace stencilbench::ir
