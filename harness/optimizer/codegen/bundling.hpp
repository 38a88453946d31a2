#pragma once

#include <string>

#include "mesh/layout.hpp"
#include "optimizer/ir/program.hpp"
#include "optimizer/loops/identifiers.hpp"

namespace stencilbench::codegen {

/// Gives the bundle the program's names, preconditions and decisions, and returns the first line of its source.
std::string start_bundle(const ir::Program& program, Bundle& bundle);

/// Adds the headers of the rarer functions and types, if the program needs them, and returns the lines that include
/// them. Those must follow the prelude.
std::string include_more_math(const ir::Program& program, Bundle& bundle);

/// The text of layout.hpp, from which a prelude takes the rule's padding.
std::string layout_header(const LayoutRule& rule);

/// Names a kernel after what it computes, and records its schedule.
Launch launch_of(const ir::Kernel& kernel, loops::Identifiers& names);

/// For people: the statements of each kernel of an optimized program, after each rewrite that changes its loops.
std::string loop_listing(const ir::Program& program);

}  // namespace stencilbench::codegen
