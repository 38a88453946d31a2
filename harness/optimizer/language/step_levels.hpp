#pragma once

#include "optimizer/language/names.hpp"

namespace stencilbench {

/// Gives each step the levels at which some call could both read and compute it. They can reach beyond K+1: with
/// t[c,k] = x[c,k+1], a read of t at level -1 has a value.
void size_steps(ir::Program& program, const Names& names);

}  // namespace stencilbench
