#pragma once

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// Throws an InternalError unless the program is well formed: types and shapes fit, bounds depend on scalars alone,
/// every temporary is written before it is read, and maps that share a kernel or update in place cannot race.
void verify(const Program& program);

}  // namespace stencilbench::ir
