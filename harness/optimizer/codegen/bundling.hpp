#pragma once

#include "optimizer/codegen/code.hpp"
#include "optimizer/ir/program.hpp"

namespace stencilbench::codegen {

/// Gives the bundle the program's names, preconditions and decisions, and returns the first line of its source.
Code start_bundle(const ir::Program& program, Bundle& bundle);

/// Adds the headers of the rarer functions and types, if the program needs them. They must follow the prelude.
void include_more_math(const ir::Program& program, Bundle& bundle, Code& code);

/// Names a kernel after what it computes, and records its schedule.
Launch launch_of(const ir::Kernel& kernel, Identifiers& names);

}  // namespace stencilbench::codegen
