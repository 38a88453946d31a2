#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stencilbench::inline support {

/// What code is written for, and so what compiles and runs it.
enum class Backend : std::uint8_t {
  cpu,
  cuda,
  hip,
  /// GPU kernels, run on the host.
  emulated,
  /// A reference on a GPU. Only a bundle has it; its case has the GPU's back end.
  openacc,
};

/// As options, case names and bundles spell it.
std::string name_of(Backend backend);
std::optional<Backend> find_backend(std::string_view name);

}  // namespace stencilbench::inline support
