#include "mesh/half_header.hpp"

namespace stencilbench {

const char* half_header() {
  return
#include "half.hpp.inc"
      ;
}

}  // namespace stencilbench
