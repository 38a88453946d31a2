#include <algorithm>
#include <vector>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

void carry_levels(Nest& nest) {
  for_each_map(nest, [&](const ir::Map& scan, Statement& /*region*/, Statement& elements) {
    if (!scan.is_scan()) return;
    const int ahead = scan.order == ir::Order::downward ? 1 : -1;
    Block declarations;
    Block known;
    Block& stores = loop_over(Axis::levels, elements.body)->body.back().body;
    const auto carry = [&](const ir::Expr& load, const Value& first, const ir::Expr& next) {
      const Value previous = nest.fresh(load->name + "_previous", {load->type}, Varies::always);
      declarations.emplace_back(Let{previous, first, true});
      known.emplace_back(Known{load, previous});
      stores.emplace_back(Store{previous, formula(next)});
    };
    for (const ir::Assignment& step : scan.body) {
      for (const ir::Expr& load : scan.loads_of(step.field)) {
        if (ir::level_shift(load) == -ahead) carry(load, {}, step.value);
      }
    }
    const ir::Expr first_level = ahead > 0 ? scan.levels.begin : plus(scan.levels.end, -1);
    const std::vector<ir::Expr> inputs = nest.schedule.carry_inputs ? scan.loads() : std::vector<ir::Expr>();
    for (const ir::Expr& load : inputs) {
      if (scan.writes(load->name) || !ir::level_shift(load)) continue;
      const ir::Expr next = ir::moved_to(load, ir::element(), plus(ir::level(), ahead));
      if (std::ranges::count(inputs, next) > 0)
        carry(load, formula(ir::moved_to(load, ir::element(), first_level)), next);
    }
    append(declarations, std::move(known));
    prepend(elements.body, declarations);
  });
}

}  // namespace stencilbench::loops
