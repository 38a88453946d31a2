#pragma once

#include <array>
#include <span>
#include <string>

#include "optimizer/ir/program.hpp"
#include "optimizer/options.hpp"

namespace stencilbench::codegen {

/// How the regions of one kernel are cut into tiles, one for each block.
struct Tiling {
  Tiling(const ir::Program& program, std::span<const ir::Map> kernel, const GpuOptions& gpu);

  /// False for a scan and for a map without levels, whose threads each take a whole column.
  bool cuts_levels;
  BlockShape block;
  int levels_per_thread;
  /// The tiles across a region are padded to a multiple of this.
  int chiplets;
  /// Blocks are numbered in one row through all regions, in place of one grid of elements by levels.
  bool is_linear;

  int levels_per_tile() const { return block.levels * levels_per_thread; }
};

/// The blocks to launch, as the formulas of a launch plan.
std::array<std::string, 3> grid_formulas(std::span<const ir::Map> kernel, const Tiling& tiling, const GpuOptions& gpu);

}  // namespace stencilbench::codegen
