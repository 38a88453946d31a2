#include "support/backend.hpp"

#include "support/error.hpp"

namespace stencilbench::inline support {

std::string name_of(Backend backend) {
  switch (backend) {
    case Backend::cpu: return "cpu";
    case Backend::cuda: return "cuda";
    case Backend::hip: return "hip";
    case Backend::emulated: return "emulated";
    case Backend::openacc: return "openacc";
  }
  unreachable("a back end has no name");
}

std::optional<Backend> find_backend(std::string_view name) {
  for (const Backend backend : {Backend::cpu, Backend::cuda, Backend::hip, Backend::emulated, Backend::openacc}) {
    if (name == name_of(backend)) return backend;
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline support
