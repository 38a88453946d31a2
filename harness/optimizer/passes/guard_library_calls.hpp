#pragma once

#include "optimizer/ir/program.hpp"

namespace stencilbench::passes {

/// A value that two choices use lies outside both their branches, even if both test the same. This puts each such call
/// of `exp`, `pow` and the like behind a choice of its own, by the conditions that all its uses have in common.
void guard_library_calls(ir::Body& body);

}  // namespace stencilbench::passes
