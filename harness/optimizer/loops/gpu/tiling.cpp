#include "optimizer/loops/gpu/tiling.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "optimizer/ir/ranges.hpp"

namespace stencilbench::loops {

namespace {

std::vector<Tiling::Extent> extents_of(const ir::Program& program, std::span<const ir::Map> maps) {
  std::vector<Tiling::Extent> extents;
  for (const ir::Map& map : maps[0].product ? maps.first(1) : maps) extents.push_back({map.elements, map.levels});
  if (!program.has_stages(maps)) return extents;
  const ir::RangeAlgebra ranges(program);
  ir::Range hull = maps[0].elements;
  for (const ir::Map& map : maps) hull = ranges.hull(hull, map.elements);
  return {{hull, {ir::integer(0), ir::integer(1)}}};
}

}  // namespace

Tiling::Tiling(const ir::Program& program, const ir::Kernel& kernel)
    : regions(extents_of(program, kernel.maps)),
      cuts_levels(program.has_independent_levels(kernel.maps)),
      block{kernel.schedule.block_elements, kernel.schedule.block_levels},
      tile{block.elements, block.levels * kernel.schedule.levels_per_thread},
      alignment(kernel.maps[0].product ? 1 : kernel.schedule.tile_alignment),
      levels_first(cuts_levels && kernel.schedule.levels_first),
      chiplets(kernel.schedule.chiplets),
      persistent_blocks(kernel.schedule.persistent_blocks),
      is_linear(regions.size() > 1 || persistent_blocks > 0 || levels_first) {
  if (!kernel.maps[0].product) return;
  const MatrixInstruction& instruction = *program.warp_product(kernel.maps[0]).instruction;
  tile = {block.elements / instruction.lanes * instruction.columns, kernel.schedule.product_levels};
}

bool is_small_index(const ir::Expr& expr) {
  const auto [base, offset] = ir::split_offset(expr);
  const auto among = [&name = base ? base->name : expr->name](const auto& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  return std::abs(offset) <= max_levels &&
         (!base || base->op == ir::Op::level || base->op == ir::Op::summed_level ||
          (base->op == ir::Op::scalar && (among(builtin::sizes) || among(builtin::bounds))));
}

Value narrow_range(const ir::Range& bounds) {
  const auto narrow = [](const ir::Expr& bound) {
    return is_small_index(bound) ? formula(bound) : call("bound", index_type, {formula(bound)});
  };
  return range(narrow(bounds.begin), narrow(bounds.end));
}

}  // namespace stencilbench::loops
