#include <fmt/core.h>

#include <algorithm>

#include "optimizer/ir/level_reads.hpp"
#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

bool divides_at_each_level(const ir::Map& scan) {
  const std::vector<ir::Expr> values = ir::distinct_values(scan.roots());
  return std::any_of(values.begin(), values.end(),
                     [](const ir::Expr& value) { return value->op == ir::Op::divide && value->on_level; });
}

void add_fields_read_in_order(const Program& program, const ir::Map& map, FieldSet& fields) {
  for (const ir::LevelRead& read : ir::level_reads(program, map)) {
    const std::string& field = read.load->name;
    if (!map.on_demand && !read.single_level && read.masks.empty() && ir::in_own_column(read.load) &&
        !program.argument(field).shape.slots && !program.tile_local.contains(field))
      fields.insert(field);
  }
}

/// The maps take turns by how long they run, so that memory is busy throughout a tile. A field that falls to a parallel
/// map is fetched where it is read, or by the first scan if only scans read it.
MapOfField share_among_scans(const Program& program, std::span<const ir::Map> kernel, const CpuTuning& tuning) {
  FieldSet fields;
  FieldSet of_parallel_maps;
  std::vector<int> turns;
  for (int position = 0; position < std::ssize(kernel); ++position) {
    const ir::Map& map = kernel[position];
    const std::size_t before = fields.size();
    add_fields_read_in_order(program, map, fields);
    if (map.order == ir::Order::parallel) add_fields_read_in_order(program, map, of_parallel_maps);
    if (map.is_scan())
      turns.insert(turns.end(), divides_at_each_level(map) ? tuning.dividing_scan_weight : 1, position);
    if (map.order == ir::Order::parallel && fields.size() > before) turns.push_back(position);
  }
  MapOfField fetchers;
  std::size_t turn = 0;
  for (const std::string& field : fields) {
    const int position = turns[turn++ % turns.size()];
    if (kernel[position].is_scan()) {
      fetchers[field] = position;
    } else if (!of_parallel_maps.contains(field)) {
      fetchers[field] = static_cast<int>(std::ranges::find_if(kernel, &ir::Map::is_scan) - kernel.begin());
    }
  }
  return fetchers;
}

/// The bytes of one element's own columns that the kernel reads or updates.
double own_column_bytes(const Program& program, std::span<const ir::Map> kernel, double levels) {
  FieldSet fields;
  for (const ir::Map& map : kernel) add_fields_read_in_order(program, map, fields);
  double bytes = levels;
  for (const std::string& field : fields) bytes += levels * size_of(program.argument(field).type);
  return bytes;
}

}  // namespace

Program prefetch(Program program, const OptimizerOptions& options) {
  if (options.stays_cached) return program;
  constexpr double farthest = 16;
  const CpuTuning& tuning = options.cpu_tuning;
  const double levels = levels_of_call(options);
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    const bool sparse = uses_columns_sparsely(program, kernel[0].call, options);
    const int lanes = schedule.lanes(options.vector_unit.lanes);
    // Shorter columns take less time, so more of them must hide a miss.
    const double shortness = std::max(typical_levels / levels, 1.0) * (schedule.float_lanes ? 2 : 1);
    const int usual = static_cast<int>(std::min(tuning.prefetch_distance * shortness, farthest));
    // A scan takes a column for each lane at once.
    const int distance = std::max(sparse ? tuning.sparse_prefetch_distance : usual, ir::has_scan(kernel) ? lanes : 1);
    const int in_window = static_cast<int>(tuning.prefetch_window / own_column_bytes(program, kernel, levels));
    schedule.prefetch_distance = distance;
    schedule.prefetch_own_distance =
        sparse || ir::has_scan(kernel) ? distance : std::min(std::max({in_window, schedule.tile_columns, 1}), distance);
    schedule.prefetch_cache_level = sparse ? tuning.sparse_prefetch_cache_level : tuning.prefetch_cache_level;
    if (schedule.scan_across_columns) schedule.prefetch_in_scans = share_among_scans(program, kernel, tuning);
    program.note(fmt::format("{}: own columns are fetched {} ahead, and those of neighbours {}, unless they just were",
                             kernel.back().name(), schedule.prefetch_own_distance, distance));
  }
  return program;
}

}  // namespace stencilbench::passes
