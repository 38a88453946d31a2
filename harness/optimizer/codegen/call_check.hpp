// Generated code for a CPU is compiled for one layout, so it checks what it is given.
#pragma once

#include "bundle/bundle.hpp"

namespace stencilbench::codegen {

/// Adds call_check.hpp and what it includes, once the bundle has all its arguments.
void add_call_check(Bundle& bundle);

}  // namespace stencilbench::codegen
