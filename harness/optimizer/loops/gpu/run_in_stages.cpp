#include "optimizer/ir/shared_tiles.hpp"
#include "optimizer/loops/gpu/tiling.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

void run_in_stages(Nest& nest) {
  if (!nest.program.has_stages(nest.kernel.maps)) return;
  const ir::SharedTiles tiles(nest.program, nest.kernel.maps);
  for (const auto& [step, buffer] : tiles.buffer_of) {
    const Value size = std::int64_t{tiles.levels} * nest.schedule.block_elements;
    if (step == buffer)
      nest.head.emplace_back(Allocate{.variable = nest.array(step), .extents = {size}, .is_shared = true});
  }
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    Block work = std::move(elements.body);
    Loop& levels = *work.back().as<Loop>();
    levels.range = narrow_range(map.levels);
    Value guard = is_within(nest.element(map), narrow_range(map.elements));
    if (map.is_scan()) {
      guard = both(less(thread_index("y"), 1), guard);
    } else {
      levels.first = begin_of(levels.range) + thread_index("y");
      levels.step = nest.schedule.block_levels;
      levels.unroll_hint = nest.schedule.level_unroll;
    }
    elements = {If{guard}, std::move(work)};
    region.body.push_back(run(call("barrier", {}, {})));
  });
  const ir::Map& first = nest.kernel.maps[0];
  const Loop all_elements{Axis::elements, nest.element(first),
                          range(Tiling(nest.program, nest.kernel).regions[0].elements)};
  nest.body = only({Region{&first, "each block takes its columns through these stages"},
                    only({all_elements, std::move(nest.body)})});
}

}  // namespace stencilbench::loops
