#pragma once

#include <set>
#include <string>

#include "mesh/field.hpp"
#include "target/cpu.hpp"

namespace stencilbench {

enum class Fusion : std::uint8_t {
  /// One kernel and one temporary for each step.
  off,
  /// Fuses where the cost model expects a gain.
  on,
  /// Fuses whatever is legal.
  greedy,
};

struct OptimizerOptions {
  Fusion fusion = Fusion::on;
  /// Optional passes to leave out.
  std::set<std::string> without;
  /// Makes the sizes and bounds in `scalars` constants.
  bool specialize = false;
  VectorUnit vector_unit;
  /// The call that the code is for. Without a mesh, the code suits any.
  const Mesh* mesh = nullptr;
  Scalars scalars;
};

}  // namespace stencilbench
