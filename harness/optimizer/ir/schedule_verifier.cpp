#include <algorithm>

#include "optimizer/ir/float_lanes.hpp"
#include "optimizer/ir/shared_tiles.hpp"
#include "optimizer/ir/streaming.hpp"
#include "optimizer/ir/verifier.hpp"
#include "support/error.hpp"
#include "target/gpu.hpp"

namespace stencilbench::ir {
namespace {

bool is_stored_by(std::span<const Map> maps, const std::string& field) {
  return std::any_of(maps.begin(), maps.end(), [&](const Map& map) { return map.writes(field); });
}

std::optional<std::string> cpu_schedule_misfit(const Program& program, const Kernel& kernel) {
  const Schedule& schedule = kernel.schedule;
  if ((schedule.tile_columns > 0) != program.has_tiles(kernel.maps))
    return "\"tile_columns\" must be above 0 if the kernel has tiles, and else 0";
  // Tiles and rings lie on a thread's stack.
  constexpr std::size_t most_columns = 5120;
  std::size_t columns = 0;
  for (const Map& map : kernel.maps) {
    for (const Assignment& step : map.body)
      columns += program.tile_local.count(step.field) * (map.on_demand ? schedule.ring_columns : schedule.tile_columns);
  }
  if (columns > most_columns)
    return fmt::format("its tiles and rings would hold {} columns, and {} is the most", columns, most_columns);
  if (schedule.float_lanes) {
    if (const auto obstacle = obstacle_to_float_lanes(program, kernel.maps))
      return "\"float_lanes\" must be false, as " + *obstacle;
  }
  for (const std::string& field : schedule.streamed_outputs) {
    if (!is_stored_by(kernel.maps, field) || !is_streamable(program.argument(field)))
      return fmt::format("it streams {}, which is no output of the kernel with columns of doubles or floats", field);
  }
  for (const auto& [field, map] : schedule.prefetch_in_scans) {
    if (!schedule.scan_across_columns || map < 0 || map >= std::ssize(kernel.maps) || !kernel.maps[map].is_scan())
      return fmt::format("it prefetches {} in map {}, which is no scan across columns", field, map);
    if (program.find(field) == nullptr || !program.has_columns_in_memory(field))
      return fmt::format("it prefetches {}, which has no columns in memory", field);
  }
  return std::nullopt;
}

std::optional<std::string> gpu_schedule_misfit(const Program& program, const Kernel& kernel) {
  const Schedule& schedule = kernel.schedule;
  const Map& first = kernel.maps[0];
  if (schedule.block_elements * schedule.block_levels > most_threads_in_a_block)
    return fmt::format("a block may have {} threads at most", most_threads_in_a_block);
  if (program.has_stages(kernel.maps)) {
    if (schedule.block_elements * SharedTiles(program, kernel.maps).bytes_of_a_column > most_shared_bytes)
      return fmt::format("the tiles of {} elements take more than {} bytes", schedule.block_elements,
                         most_shared_bytes);
    if (schedule.levels_per_thread > 1) return "\"levels_per_thread\" must be 1, as a block takes whole columns";
    return std::nullopt;
  }
  if (schedule.block_levels > 1 && (first.product || !program.has_independent_levels(kernel.maps)))
    return "\"block_levels\" must be 1, as the kernel's levels cannot be dealt to threads";
  if (schedule.levels_per_thread > 1 && (first.order != Order::parallel || !program.has_levels(first)))
    return "\"levels_per_thread\" must be 1, as the kernel is no parallel map with levels";
  if (!first.product) return std::nullopt;
  const MatrixInstruction& instruction = *program.warp_product(first).instruction;
  if (schedule.block_elements % instruction.lanes != 0 || schedule.product_levels % instruction.rows != 0)
    return fmt::format("{} needs whole warps of {} threads, and its levels in multiples of {}", instruction.name,
                       instruction.lanes, instruction.rows);
  return std::nullopt;
}

}  // namespace

std::optional<std::string> schedule_misfit(const Program& program, const Kernel& kernel) {
  if (auto fault = schedule_fault(kernel.schedule)) return fault;
  switch (kernel.schedule.device) {
    case Schedule::Device::cpu: return cpu_schedule_misfit(program, kernel);
    case Schedule::Device::gpu: return gpu_schedule_misfit(program, kernel);
  }
  unreachable("an unknown device");
}

void verify_schedules(const Program& program) {
  for (const Kernel& kernel : program.scheduled_kernels()) {
    if (const auto misfit = schedule_misfit(program, kernel))
      throw InternalError(fmt::format("in the schedule of {}, {}", kernel.maps.back().name(), *misfit));
  }
}

}  // namespace stencilbench::ir
