#include "target/libraries.hpp"

#include <dlfcn.h>

namespace stencilbench::inline target {

bool host_has_library(const std::string& name) {
#if defined(__x86_64__)
  static const bool has_vector_math = dlopen(vector_math_library, RTLD_LAZY | RTLD_LOCAL) != nullptr;
#else
  // Other architectures name its functions differently.
  constexpr bool has_vector_math = false;
#endif
  return name == vector_math_library && has_vector_math;
}

}  // namespace stencilbench::inline target
