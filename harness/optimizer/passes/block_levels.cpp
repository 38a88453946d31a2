#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/passes.hpp"
#include "support/text.hpp"

namespace stencilbench::passes {

Program block_levels(Program program, const OptimizerOptions& options) {
  const GpuOptions& gpu = *options.gpu;
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    if (kernel[0].order != ir::Order::parallel || !program.has_independent_levels(kernel)) continue;
    int registers = 0;
    for (const ir::Map& map : kernel) registers = std::max(registers, gpu_registers(map, true));
    const bool fits = gpu_occupancy(registers, gpu) >= least_occupancy;
    const int levels = gpu.levels_per_thread.value_or(fits ? gpu.model.levels_per_thread : 1);
    schedule.levels_per_thread = levels;
    program.note(fmt::format("{}: {} a thread; keeping the column's values takes about {} registers{}",
                             kernel[0].name(), counted(levels, "level"), registers,
                             fits ? "" : ", too many for half occupancy"));
  }
  return program;
}

}  // namespace stencilbench::passes
