#pragma once

#include <string>
#include <vector>

#include "device/toolchain.hpp"

namespace stencilbench::inline device {

/// $STENCILBENCH_CXX, $CXX, or the first of g++, c++ and clang++. Throws a UserError if there is none.
/// nvc++ rejects GCC's options, and `module load nvhpc` puts it in $CXX, so it is passed over with a note.
CompilerCommand find_host_compiler();

/// The command in $STENCILBENCH_CXX or $CXX that runs nvc++, by whatever name. Empty if there is none.
std::vector<std::string> nvhpc_in_environment();

}  // namespace stencilbench::inline device
