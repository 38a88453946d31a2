#pragma once

#include <vector>

#include "optimizer/ir/program.hpp"
#include "optimizer/ir/ranges.hpp"

namespace stencilbench::passes {

/// Whether each of the program's scalars has a value.
bool is_call_known(const ir::Program& program, const Scalars& scalars);

struct MeasuredPiece {
  ir::LevelPiece piece;
  /// Of the map's points, in the call.
  double share = 0;
};

/// The largest regions of a parallel map in which, with these scalars, no test of an index or a scalar changes its
/// answer; the largest first. Their bodies have no such test. Their bounds are formulas, which leave a piece empty in
/// any call for which it would be wrong. Pieces of fewer than `lanes` levels are left out.
std::vector<MeasuredPiece> pieces_of_call(const ir::Map& map, const ir::RangeAlgebra& ranges, const Scalars& scalars,
                                          int lanes);

/// Bodies for the vectors of the call's largest zone of elements that lie in none of the map's pieces, with bounds of
/// the same kind. Where that would take too much code, the body is the map's own.
std::vector<ir::LevelPiece> borders_of_call(const ir::Map& map, const ir::RangeAlgebra& ranges, const Scalars& scalars,
                                            int lanes);

}  // namespace stencilbench::passes
