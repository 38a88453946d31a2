#include <fmt/core.h>

#include <algorithm>

#include "optimizer/ir/float_lanes.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program use_float_lanes(Program program, const OptimizerOptions& options) {
  if (std::none_of(program.arguments.begin(), program.arguments.end(),
                   [](const Argument& field) { return field.shape.levels && is_narrow(field.type); }))
    return program;
  const int lanes = options.vector_unit.lanes;
  if (const auto obstacle = ir::obstacle_to_float_lanes(program)) {
    program.note(fmt::format("floats keep the {} lanes of doubles, as {}", lanes, *obstacle));
    return program;
  }
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    schedule.float_lanes = true;
    if (ir::has_scan(kernel)) schedule.tile_columns *= 2;
  }
  program.note(fmt::format("no vector holds doubles, so each has {} floats", 2 * lanes));
  return program;
}

}  // namespace stencilbench::passes
