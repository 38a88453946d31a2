#pragma once

#include <array>
#include <cstdint>

#include "support/named.hpp"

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
constexpr auto names_of(Backend /*any*/) { return std::array{"cpu", "cuda", "hip", "emulated", "openacc"}; }

}  // namespace stencilbench::inline support
