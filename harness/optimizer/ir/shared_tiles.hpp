#pragma once

#include <map>
#include <span>
#include <string>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// What a kernel may declare on every GPU.
inline constexpr int most_shared_bytes = 48 * 1024;

/// Where the steps of a GPU kernel with stages lie in a block's shared memory.
struct SharedTiles {
  /// The program must have its `most_levels`.
  SharedTiles(const Program& program, std::span<const Map> kernel);

  /// For each step in a tile, the step after which its buffer is named. Steps that are not live together share one.
  std::map<std::string, std::string> buffer_of;
  /// All buffers have the levels from this one on, and so many of them.
  int first_level = 0;
  int levels = 0;
  /// Of all buffers together.
  int bytes_of_a_column = 0;
};

}  // namespace stencilbench::ir
