#include "optimizer/loops/cpu/buffers.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

void compute_on_demand(Nest& nest) {
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    if (!map.on_demand) return;
    const Ring ring = ring_of(nest, map);
    const Value length = nest.padded_extent(nest.program.argument(map.body[0].field).shape);
    const std::vector<int> sizes = {nest.schedule.ring_columns, ring_reserve, nest.schedule.ring_tags};
    nest.head.emplace_back(Let{ring.cache, call("column_cache", object_type, {length}, sizes), true});
    for (const ir::Assignment& step : map.body)
      nest.allocate_columns(nest.array(step.field), step.field, member(ring.cache, "capacity", index_type));

    Block one_column = std::move(elements.body);
    region.body.pop_back();
    append(region.body, std::move(one_column));
    region = {Function{ring.compute, {nest.element(map), slot_variable()}}, only(std::move(region))};
  });
}

}  // namespace stencilbench::loops
