#pragma once

#include <string>
#include <vector>

#include "optimizer/loops/nest.hpp"
#include "target/gpu.hpp"

namespace stencilbench::loops {

/// How the regions of one kernel are cut into tiles, one for each block.
struct Tiling {
  Tiling(const ir::Program& program, const ir::Kernel& kernel);

  struct Extent {
    ir::Range elements;
    ir::Range levels;
  };
  /// Of the maps that have tiles of their own. Stages share theirs, as does a matrix product with the map after it.
  std::vector<Extent> regions;
  /// False for a scan, for stages and for a map without levels, whose blocks each take whole columns.
  bool cuts_levels;
  /// In threads.
  BlockShape block;
  /// In points.
  BlockShape tile;
  /// The first tile starts at a multiple of this.
  int alignment;
  bool levels_first;
  /// The tiles across a region are padded to a multiple of this.
  int chiplets;
  /// Above 0, the most blocks to launch.
  int persistent_blocks;
  /// Blocks are numbered in one row through all regions, in place of one grid of elements by levels.
  bool is_linear;

  Value first_element(const Value& elements) const {
    return alignment == 1 ? begin_of(elements) : begin_of(elements) / alignment * alignment;
  }
};

/// Within each region: the place of the block's tile along the elements, and along the levels.
inline Value tile_across(Nest& nest) { return nest.once("tile_across", block_type, Varies::with_element); }
inline Value tile_down(Nest& nest) { return nest.once("tile_down", block_type, Varies::with_element); }
/// The thread's place in its block, along "x" or "y".
inline Value thread_index(const std::string& axis) {
  return convert(index_type, symbol("threadIdx." + axis, block_type));
}

/// A level, a size or a bound, give or take a little: it fits in 32 bits.
bool is_small_index(const ir::Expr& expr);
/// With ends of 32 bits.
Value narrow_range(const ir::Range& bounds);
inline Value is_within(const Value& index, const Value& range) {
  return both(operation(Kind::less_equal, {ValueType::boolean}, {begin_of(range), index}), less(index, end_of(range)));
}

}  // namespace stencilbench::loops
