#include "optimizer/loops/cpu/mark_loops.hpp"

namespace stencilbench::loops {

void mark_loops(Routine& routine, const ir::Program& program, int shares) {
  const Value marker = variable("sb_marker", object_type, Varies::never);
  routine.head.emplace_back(Let{marker, call("loop_marker", object_type, {})});
  for_each_statement(routine.body, [&](Statement& statement) {
    if (const auto* region = statement.as<Region>()) {
      const Value mark = call("in_loop", object_type, {marker, region->map - program.maps.data()});
      prepend(statement.body, {Let{variable("sb_mark", object_type, Varies::never), mark}});
    }
    auto* const let = statement.as<Let>();
    if (let != nullptr && let->value && let->value->name == "my_part")
      let->value = call("first_share", range_type, {let->value}, {shares});
  });
}

}  // namespace stencilbench::loops
