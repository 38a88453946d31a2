#include <algorithm>
#include <iterator>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

// The vector loop stays, since another call may have more levels.
void add_scalar_loops(Nest& nest) {
  if (nest.schedule.scalar_levels == 0) return;
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    Statement* vectors = loop_over(Axis::levels, elements.body);
    if (vectors == nullptr || map.order != ir::Order::parallel) return;
    Statement stores = stores_of(nest, map.body);
    for (const Statement& general : vectors->body) {
      if (general.as<Together>() == nullptr) continue;
      std::ranges::copy_if(general.body, std::back_inserter(stores.body),
                           [](const Statement& statement) { return statement.as<Prefetch>() != nullptr; });
    }
    const Value levels = range(map.levels);
    const Value are_few = less(end_of(levels), begin_of(levels) + (nest.schedule.scalar_levels + 1));
    const Loop one_by_one{.axis = Axis::levels, .index = level_variable(), .range = levels};
    elements.body.insert(elements.body.begin() + (vectors - elements.body.data()),
                         {If{are_few}, {{one_by_one, only(std::move(stores))}, Continue{}}});
  });
}

}  // namespace stencilbench::loops
