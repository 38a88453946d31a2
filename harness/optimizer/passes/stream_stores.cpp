#include <fmt/core.h>

#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program stream_stores(Program program, const OptimizerOptions& /*options*/) {
  for (const Argument& output : program.arguments) {
    if (!output.is_output() || output.type != ValueType::real || !output.shape.levels ||
        !readers_of(program, output.name).empty())
      continue;
    bool streams = false;
    for (ir::Map& map : program.maps) {
      for (ir::Body* body : map.bodies()) {
        for (ir::Assignment& write : *body) {
          // Under a condition on data, few cache lines are written whole.
          if (write.field == output.name && !write.condition->on_data) streams = write.streaming = true;
        }
      }
    }
    if (streams) program.note(fmt::format("{} is stored past the cache, since nothing here reads it", output.name));
  }
  return program;
}

}  // namespace stencilbench::passes
