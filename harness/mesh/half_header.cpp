#include "mesh/half_header.hpp"

namespace stencilbench::inline mesh {

const char* half_header() {
  return
#include "half.hpp.inc"
      ;
}

}  // namespace stencilbench::inline mesh
