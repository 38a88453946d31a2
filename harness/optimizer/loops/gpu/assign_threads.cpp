#include "optimizer/loops/gpu/tiling.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// Declares the thread's first level and returns it. The loop keeps only the thread's levels, or goes if that is one.
Value take_levels(Nest& nest, const Tiling& tiling, Block& of_element, Block& declarations) {
  const int count = nest.schedule.levels_per_thread;
  Loop& loop = *of_element.back().as<Loop>();
  Value first = count == 1 ? loop.index : nest.fresh("first_level", index_type, Varies::with_element);
  Value row = convert(index_type, tile_down(nest));
  if (tiling.block.levels > 1) row = row * tiling.block.levels + thread_index("y");
  declarations.emplace_back(Let{first, begin_of(loop.range) + row * count});
  if (count == 1) {
    of_element = Block(of_element.back().body);
    return first;
  }
  const Value own = variable("levels", range_type, Varies::with_element);
  const Let own_levels{own, range(first, least(first + count, end_of(loop.range)))};
  loop.range = own;
  loop.unroll_hint = nest.schedule.level_unroll;
  prepend(of_element, {own_levels});
  return first;
}

}  // namespace

// The guards stay even where a range divides evenly, since the grid may be padded or larger than the region.
void assign_threads(Nest& nest) {
  const Tiling tiling(nest.program, nest.kernel);
  const bool has_stages = nest.program.has_stages(nest.kernel.maps);
  for_each_map(nest, [&](const ir::Map& /*map*/, Statement& region, Statement& elements) {
    const Loop loop = *elements.as<Loop>();
    Block work = std::move(elements.body);
    region.body.pop_back();
    const Value in_tile = convert(index_type, tile_across(nest)) * tiling.block.elements;
    region.body.emplace_back(Let{loop.index, tiling.first_element(loop.range) + in_tile + thread_index("x")});
    // Each stage has a guard of its own, since all threads must come to the barriers.
    if (has_stages) return append(region.body, std::move(work));
    Value guard = tiling.alignment > 1 ? is_within(loop.index, loop.range) : less(loop.index, end_of(loop.range));
    if (tiling.cuts_levels) {
      const Value end = end_of(work.back().as<Loop>()->range);
      guard = both(guard, less(take_levels(nest, tiling, work, region.body), end));
    } else if (Statement* levels = loop_over(Axis::levels, work)) {
      levels->as<Loop>()->unroll_hint = nest.schedule.level_unroll;
    }
    region.body.emplace_back(If{guard}, std::move(work));
  });
  if (has_stages) return;
  // What lives only in a tile stays in the variables of its scan.
  for_each_statement(nest.body, [&](Statement& together) {
    std::erase_if(together.body, [&](const Statement& store) {
      return store.as<Store>() != nullptr && nest.program.tile_local.contains(store.as<Store>()->field);
    });
  });
}

}  // namespace stencilbench::loops
