#pragma once

#include <vector>

#include "optimizer/ir/program.hpp"

// Writes that follow each other, as formulas of the values before them. Each map here writes one output.
namespace stencilbench::ir {

/// A load of the point that a map is at.
Expr load_at_own_point(const Argument& field, Place place = {});

/// What `load` gives after the write, if it gave `before` until then.
Expr value_after(const Program& program, const Map& write, const Expr& load, const Expr& before);

/// One map for all these writes of an output. Where they overlap, the later counts.
Map as_one_write(const Program& program, const std::vector<Map>& writes);

}  // namespace stencilbench::ir
