#pragma once

#include "optimizer/ir/expr.hpp"

namespace stencilbench::ir {

/// The node, or something simpler with the same value wherever the node has one. Folds constants and settled
/// conditions, and keeps int sums in the form base + constant. It never reorders real arithmetic.
Expr simplified(Node node);

}  // namespace stencilbench::ir
