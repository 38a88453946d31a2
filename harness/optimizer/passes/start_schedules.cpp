#include <algorithm>
#include <bit>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/ir/shared_tiles.hpp"
#include "optimizer/passes/passes.hpp"
#include "optimizer/passes/pieces_of_call.hpp"

namespace stencilbench::passes {
namespace {

Schedule first_cpu_schedule(const Program& program, std::span<const ir::Map> kernel, const OptimizerOptions& options) {
  Schedule schedule{Schedule::Device::cpu};
  const bool multiplies = std::any_of(kernel.begin(), kernel.end(), [](const ir::Map& map) { return map.product; });
  if (multiplies) {
    const RegisterBlock block = register_block_for(options.vector_unit);
    schedule.product_columns = block.columns;
    schedule.product_vectors = block.vectors;
  }
  const auto has_one_level = [&](const ir::Map& map) {
    return program.has_levels(map) && length_of(map.levels, options.scalars) == 1;
  };
  // All other lanes would be wasted, and a level that data picks would be gathered for each of them.
  if (is_call_known(program, options.scalars) && std::ranges::all_of(kernel, has_one_level)) schedule.scalar_levels = 1;
  if (!program.has_tiles(kernel)) return schedule;
  // A scan wants a column for each lane, and a product its whole block.
  schedule.tile_columns = ir::has_scan(kernel) ? options.vector_unit.lanes
                          : multiplies         ? schedule.product_columns
                                               : options.cpu_tuning.tile_columns;
  return schedule;
}

// Launch bounds promise room for half of a unit's threads.
constexpr int resident_threads = GpuModel::threads_per_unit / 2;

/// As many columns as shared memory allows, and enough threads that the blocks which it lets reside fill the unit.
BlockShape block_for_stages(int bytes_of_a_column, const GpuModel& model) {
  constexpr int most_columns = 32;
  constexpr int most_blocks = 4;
  const auto power_of_two_within = [](int count) { return static_cast<int>(std::bit_floor<unsigned>(count)); };
  const int columns = std::min(power_of_two_within(ir::most_shared_bytes / bytes_of_a_column), most_columns);
  const int blocks = std::min(model.shared_kib * 1024 / (columns * bytes_of_a_column), most_blocks);
  return {columns, power_of_two_within(resident_threads / blocks) / columns};
}

BlockShape block_for(const Program& program, std::span<const ir::Map> kernel, const GpuOptions& gpu) {
  if (program.has_stages(kernel))
    return block_for_stages(ir::SharedTiles(program, kernel).bytes_of_a_column, gpu.model);
  const BlockShape wanted = gpu.block_shape();
  // A regional grid has few columns for each unit, and small blocks share them out evenly.
  constexpr BlockShape for_scans{64, 1};
  if (ir::has_scan(kernel) && wanted == gpu.model.block) return for_scans;
  if (!kernel[0].product) return program.has_independent_levels(kernel) ? wanted : BlockShape{wanted.threads(), 1};
  const int lanes = program.warp_product(kernel[0]).instruction->lanes;
  return {(wanted.threads() + lanes - 1) / lanes * lanes, 1};
}

Schedule first_gpu_schedule(const Program& program, std::span<const ir::Map> kernel, const GpuOptions& gpu) {
  constexpr int most_blocks_on_an_sm = 32;
  constexpr int simds_in_a_unit = 4;
  constexpr int doubles_in_a_line = 16;
  constexpr std::size_t few_loads = 6;
  const BlockShape block = block_for(program, kernel, gpu);
  const int threads = block.threads();
  Schedule schedule{Schedule::Device::gpu};
  schedule.block_elements = block.elements;
  schedule.block_levels = block.levels;
  schedule.least_resident = gpu.model.vendor == GpuVendor::amd
                                ? resident_threads / simds_in_a_unit / gpu.model.warp_width
                                : std::min((resident_threads + threads - 1) / threads, most_blocks_on_an_sm);
  schedule.tile_alignment = doubles_in_a_line;
  schedule.choose_first = true;
  if (ir::has_scan(kernel) && !program.has_stages(kernel)) {
    // With one thread a column, only the loads that each has under way can keep the memory busy.
    schedule.loads_first = schedule.carry_inputs = true;
    schedule.level_unroll = kernel[0].loads().size() <= few_loads ? 4 : 1;
  }
  if (gpu.persistent) schedule.persistent_blocks = gpu.model.units * std::max(resident_threads / threads, 1);
  return schedule;
}

}  // namespace

Program start_schedules(Program program, const OptimizerOptions& options) {
  program.schedules.clear();
  for (const std::span<const ir::Map> kernel : program.kernels()) {
    program.schedules.push_back(options.gpu ? first_gpu_schedule(program, kernel, *options.gpu)
                                            : first_cpu_schedule(program, kernel, options));
  }
  return program;
}

}  // namespace stencilbench::passes
