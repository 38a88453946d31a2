#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

bool reads_results_at_other_points(const Program& program, const ir::Map& reader, const ir::Map& writer) {
  const std::vector<ir::Expr> loads = reader.loads();
  return std::any_of(loads.begin(), loads.end(), [&](const ir::Expr& read) {
    return writer.writes(read->name) && !ir::at_own_point(read, program.argument(read->name).shape);
  });
}

bool can_run_inside(const Program& program, const ir::Map& scan, const ir::Map& writes) {
  return scan.is_scan() && scan.call == writes.call && writes.order == ir::Order::parallel &&
         program.has_levels(writes) && program.has_elements(writes) && scan.kind == writes.kind &&
         scan.elements == writes.elements && scan.levels == writes.levels && !writes_a_step(program, writes) &&
         !reads_results_at_other_points(program, writes, scan) && !reads_results_at_other_points(program, scan, writes);
}

bool is_read_only_one_level_back(const Program& program, std::size_t scan, const std::string& step) {
  const ir::Map& map = program.maps[scan];
  const std::vector<std::size_t> readers = readers_of(program, step);
  const std::vector<ir::Expr> loads = map.loads();
  return std::all_of(readers.begin(), readers.end(), [&](std::size_t reader) { return reader == scan; }) &&
         std::all_of(loads.begin(), loads.end(), [&](const ir::Expr& read) {
           return read->name != step || ir::level_shift(read) == (map.order == ir::Order::downward ? -1 : 1);
         });
}

}  // namespace

Program fuse_scans(Program program, const OptimizerOptions& /*options*/) {
  std::vector<ir::Map>& maps = program.maps;
  for (std::size_t index = 0; index < maps.size(); ++index) {
    ir::Map& scan = maps[index];
    if (!scan.is_scan()) continue;
    const ir::Body steps = scan.body;
    while (index + 1 < maps.size() && can_run_inside(program, scan, maps[index + 1])) {
      ir::Map writes = maps[index + 1];
      for (const ir::Assignment& step : steps) writes = with_step_inlined(std::move(writes), step);
      if (is_oversized(writes)) break;
      program.note(fmt::format("{} is stored from inside the scan of {}", writes.name(), steps[0].field));
      scan.body.insert(scan.body.end(), writes.body.begin(), writes.body.end());
      maps.erase(maps.begin() + static_cast<std::ptrdiff_t>(index) + 1);
    }
    for (const ir::Assignment& step : steps) {
      if (!is_read_only_one_level_back(program, index, step.field)) continue;
      program.tile_local.insert(step.field);
      program.note(fmt::format("{} stays in a register", step.field));
    }
  }
  return program;
}

}  // namespace stencilbench::passes
