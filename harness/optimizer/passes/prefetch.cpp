#include <fmt/core.h>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// At 80 levels this is a few hundred nanoseconds ahead, which hides a miss.
constexpr int usual_distance = 4;
constexpr int distance_for_few_levels = 16;

}  // namespace

Program prefetch(Program program, const OptimizerOptions& options) {
  program.schedule.prefetch_single_lines = has_few_levels(options);
  int& distance = program.schedule.prefetch_distance;
  distance = program.schedule.prefetch_single_lines ? distance_for_few_levels : usual_distance;
  // A scan takes a column for each lane at once.
  if (ir::has_scan(program.maps)) distance = std::max(distance, options.vector_unit.lanes);
  program.note(
      fmt::format("columns are fetched {} elements ahead, and those of neighbours unless they just were", distance));
  return program;
}

}  // namespace stencilbench::passes
