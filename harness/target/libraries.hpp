#pragma once

#include <string>

namespace stencilbench::inline target {

/// glibc's vector maths.
inline constexpr const char* vector_math_library = "libmvec.so.1";

/// Whether generated code can use this shared library here. False for any but those named above.
bool host_has_library(const std::string& name);

}  // namespace stencilbench::inline target
