// Generated code for a CPU is compiled for one layout, so it checks what it is given.
#pragma once

#include "bundle/bundle.hpp"

namespace stencilbench::codegen {

/// Must follow the prelude.
inline constexpr const char* call_check_include = "#include \"call_check.hpp\"";
/// The first statement of each exported kernel.
inline constexpr const char* call_check_statement = "sb::require_valid_call(call);";

/// Adds the headers behind those two lines, once the bundle has all its arguments.
void add_call_check(Bundle& bundle);

}  // namespace stencilbench::codegen
