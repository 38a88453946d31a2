#include <fmt/core.h>

#include <algorithm>

#include "optimizer/ir/float_lanes.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program use_float_lanes(Program program, const OptimizerOptions& options) {
  if (!ir::has_narrow_columns(program)) return program;
  const int lanes = options.vector_unit.lanes;
  const auto has_levels = [&](const ir::Map& map) { return program.has_levels(map); };
  std::vector<Schedule*> without_vectors;
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    const std::string name = kernel.back().name();
    if (std::none_of(kernel.begin(), kernel.end(), has_levels)) {
      without_vectors.push_back(&schedule);
    } else if (const auto obstacle = ir::obstacle_to_float_lanes(program, kernel)) {
      program.note(fmt::format("{}: floats keep the {} lanes of doubles, as {}", name, lanes, *obstacle));
    } else {
      schedule.float_lanes = true;
      if (ir::has_scan(kernel)) schedule.tile_columns *= 2;
      program.note(fmt::format("{}: no vector holds doubles, so each has {} floats", name, 2 * lanes));
    }
  }
  // A second width would only take longer to compile.
  const bool any =
      std::any_of(program.schedules.begin(), program.schedules.end(), [](const Schedule& s) { return s.float_lanes; });
  for (Schedule* schedule : without_vectors) schedule->float_lanes = any;
  return program;
}

}  // namespace stencilbench::passes
