#include "optimizer/loops/gpu/tiling.hpp"

#include <algorithm>
#include <cstdlib>

namespace stencilbench::loops {

Tiling::Tiling(const ir::Program& program, const ir::Kernel& kernel)
    : regions(kernel.maps[0].product ? kernel.maps.first(1) : kernel.maps),
      cuts_levels(program.has_independent_levels(kernel.maps)),
      block{kernel.schedule.block_elements, kernel.schedule.block_levels},
      tile{block.elements, block.levels * kernel.schedule.levels_per_thread},
      chiplets(kernel.schedule.chiplets),
      persistent_blocks(kernel.schedule.persistent_blocks),
      is_linear(regions.size() > 1 || persistent_blocks > 0) {
  if (!regions[0].product) return;
  const MatrixInstruction& instruction = *program.warp_product(regions[0]).instruction;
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

}  // namespace stencilbench::loops
