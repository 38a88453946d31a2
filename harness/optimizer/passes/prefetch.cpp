#include <fmt/core.h>

#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program prefetch(Program program, const OptimizerOptions& /*options*/) {
  // At 80 levels this is a few hundred nanoseconds ahead, which hides a miss but leaves the first-level cache room.
  program.schedule.prefetch_distance = 4;
  program.note(fmt::format("columns are fetched {} elements ahead, those of neighbours too",
                           program.schedule.prefetch_distance));
  return program;
}

}  // namespace stencilbench::passes
