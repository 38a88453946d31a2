#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

void carry_levels(Nest& nest) {
  for_each_map(nest, [&](const ir::Map& scan, Statement& /*region*/, Statement& elements) {
    if (!scan.is_scan()) return;
    Block declarations;
    Block& stores = loop_over(Axis::levels, elements.body)->body.back().body;
    for (const ir::Assignment& step : scan.body) {
      for (const ir::Expr& load : scan.loads_of(step.field)) {
        if (ir::level_shift(load) != (scan.order == ir::Order::downward ? -1 : 1)) continue;
        const Value previous = nest.fresh(step.field + "_previous", {load->type}, Varies::always);
        append(declarations, {Let{previous, {}, true}, Known{load, previous}});
        stores.emplace_back(Store{previous, formula(step.value)});
      }
    }
    prepend(elements.body, declarations);
  });
}

}  // namespace stencilbench::loops
