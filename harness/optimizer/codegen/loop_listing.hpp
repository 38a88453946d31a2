#pragma once

#include <string>

#include "optimizer/ir/program.hpp"

namespace stencilbench::inline optimizer {

/// For people: the statements of each kernel of an optimized program, after each rewrite that changes its loops.
std::string loop_listing(const ir::Program& program);

}  // namespace stencilbench::inline optimizer
