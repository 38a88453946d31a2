#include <algorithm>
#include <set>
#include <vector>

#include "optimizer/loops/cpu/buffers.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// Asks for every column that the map reads in a ring, and returns the caches of those rings. Later rings come first:
/// filling them may push columns out of earlier ones.
std::vector<Value> demand_columns(Nest& nest, const ir::Map& reader, Block& of_element) {
  const std::vector<ir::Expr> loads = reader.loads();
  std::vector<Value> caches;
  Block demands;
  for (const ir::Map& producer : nest.kernel.maps) {
    if (!producer.on_demand) continue;
    const Ring ring = ring_of(nest, producer);
    Block own;
    std::set<ir::Expr> demanded;
    for (const ir::Expr& load : loads) {
      if (!producer.writes(load->name) || !demanded.insert(load[0]).second) continue;
      const bool may_be_missing = load[0]->op == ir::Op::neighbour && info(load[0]->table).may_skip;
      const Value row = may_be_missing ? call("max", index_type, {formula(load[0]), 0}) : formula(load[0]);
      const Value slot = nest.fresh(producer.body[0].field + "_slot", index_type, Varies::with_element);
      own.emplace_back(Let{slot, invoke(index_type, member(ring.cache, "slot_of", object_type), {row, ring.compute})});
      own.emplace_back(Known{slot_in_ring(producer, load[0]), slot});
    }
    if (!own.empty()) caches.push_back(ring.cache);
    prepend(demands, std::move(own));
  }
  const Statement* levels = loop_over(Axis::levels, of_element);
  of_element.insert(of_element.begin() + (levels == nullptr ? 0 : levels - of_element.data()), demands.begin(),
                    demands.end());
  return caches;
}

}  // namespace

void compute_on_demand(Nest& nest) {
  if (std::ranges::none_of(nest.kernel.maps, &ir::Map::on_demand)) return;
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    const std::vector<Value> caches = demand_columns(nest, map, elements.body);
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
    region = {Function{ring.compute, {nest.element(map), slot_variable()}, caches}, only(std::move(region))};
  });
}

}  // namespace stencilbench::loops
