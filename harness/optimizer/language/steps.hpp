#pragma once

#include <set>
#include <string>

#include "optimizer/language/names.hpp"

namespace stencilbench::inline optimizer {

/// Declares a temporary, and appends the map that computes it everywhere.
ir::Map& add_step(ir::Program& program, const std::string& name, const Shape& shape, const ir::Expr& value);

/// Gives each step the levels at which some call could both read and compute it. They can reach beyond K+1: with
/// t[c,k] = x[c,k+1], a read of t at level -1 has a value. The `versions` of outputs keep the levels of those.
void size_steps(ir::Program& program, const Names& names, const std::set<std::string>& versions);

}  // namespace stencilbench::inline optimizer
