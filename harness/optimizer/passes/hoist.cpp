#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/passes.hpp"
#include "support/text.hpp"

namespace stencilbench::passes {

Program hoist(Program program, const OptimizerOptions& options) {
  program.schedule.hoist = true;
  for (const ir::Map& map : program.maps) {
    const std::vector<ir::Expr> values = ir::distinct_values(map.roots());
    const auto hoisted = std::count_if(values.begin(), values.end(), [](const ir::Expr& value) {
      return !value->on_level && !value->operands.empty();
    });
    if (hoisted == 0 || !program.has_levels(map)) continue;
    const std::string blocks = map.order == ir::Order::parallel
                                   ? fmt::format(", whose levels run in blocks of {}", options.vector_unit.lanes)
                                   : "";
    program.note(fmt::format("{}: {} computed once for each column{}", map.name(), counted(hoisted, "value"), blocks));
  }
  return program;
}

}  // namespace stencilbench::passes
