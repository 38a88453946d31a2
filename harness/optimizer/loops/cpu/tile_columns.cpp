#include <algorithm>
#include <iterator>
#include <set>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/loops/cpu/buffers.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// Puts the regions, which follow each other, into a loop over the tiles of the thread's part.
void loop_over_tiles(Nest& nest, const ir::Range& all) {
  const auto is_region = [](const Statement& statement) { return statement.as<Region>() != nullptr; };
  const auto first = std::find_if(nest.body.begin(), nest.body.end(), is_region);
  const auto last = std::find_if_not(first, nest.body.end(), is_region);

  const Value mine = variable("mine", range_type, Varies::with_element);
  const Value start = nest.fresh("tile_start", index_type, Varies::with_element);
  // One scan hands its results to the next in buffers that hold one vector of columns.
  const Value width =
      nest.schedule.scan_across_columns ? least(nest.schedule.tile_columns, lanes()) : nest.schedule.tile_columns;
  Block tile = {Let{tile_variable(), range(start, least(start + width, end_of(mine)))}};
  std::move(first, last, std::back_inserter(tile));
  nest.body.insert(
      nest.body.erase(first, last),
      {Let{mine, my_part(range(all))}, {Loop{.index = start, .range = mine, .step = width}, std::move(tile)}});
}

}  // namespace

void tile_columns(Nest& nest) {
  const bool is_tiled = nest.schedule.tile_columns > 0;
  const ir::RangeAlgebra ranges(nest.program);
  std::optional<ir::Range> all;
  std::set<std::string> allocated;
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    if (is_tiled) all = all ? ranges.hull(*all, map.elements) : map.elements;
    elements.as<Loop>()->range = part_variable();
    const Value whole = range(map.elements);
    const Value part = is_tiled ? call("overlap", range_type, {tile_variable(), whole}) : my_part(whole);
    prepend(region.body, {Let{part_variable(), part}});
    for (const ir::Assignment& step : map.body) {
      if (nest.program.tile_local.contains(step.field) && allocated.insert(step.field).second)
        nest.allocate_columns(nest.array(step.field), step.field, nest.schedule.tile_columns);
    }
  });
  if (all) loop_over_tiles(nest, *all);
}

}  // namespace stencilbench::loops
