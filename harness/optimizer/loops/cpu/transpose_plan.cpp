#include "optimizer/loops/cpu/transpose_plan.hpp"

#include <algorithm>

#include "optimizer/ir/level_reads.hpp"
#include "optimizer/ir/ranges.hpp"

namespace stencilbench::loops {
namespace {

bool can_read_transposed(const ir::Expr& load) {
  return (load->type == ValueType::real || load->type == ValueType::single) && ir::in_own_column(load) &&
         ir::level_shift(load).has_value();
}

/// Within a tile, scans over the same columns pass their results on as they are.
bool hands_over(const ir::Program& program, const ir::Map& writer, const ir::Map& reader, const std::string& field) {
  const std::vector<ir::Expr> loads = reader.loads();
  return program.tile_local.contains(field) && writer.is_scan() && reader.is_scan() &&
         writer.elements == reader.elements && std::all_of(loads.begin(), loads.end(), [&](const ir::Expr& load) {
           return load->name != field || can_read_transposed(load);
         });
}

void add_inputs(const ir::Program& program, const ir::Map& scan, int most, TransposePlan& plan) {
  const std::vector<ir::LevelRead> reads = ir::level_reads(program, scan);
  for (const ir::LevelRead& read : reads) {
    const std::string& field = read.load->name;
    const bool is_step = std::find(plan.steps.begin(), plan.steps.end(), field) != plan.steps.end();
    if (can_read_transposed(read.load) && !read.single_level && !program.argument(field).shape.slots && !is_step &&
        std::ssize(plan.inputs) < most)
      plan.inputs.emplace(field, read.levels);
  }
  const ir::RangeAlgebra ranges(program);
  for (auto& [field, levels] : plan.inputs) {
    for (const ir::LevelRead& read : reads) {
      if (read.load->name == field) levels = ranges.hull(levels, read.levels);
    }
    levels = ranges.intersection(levels, program.all_levels(program.argument(field).shape));
  }
}

}  // namespace

TransposePlan plan_transposes(const ir::Program& program, const ir::Kernel& kernel, const ir::Map& scan) {
  TransposePlan plan;
  if (!kernel.schedule.scan_across_columns) return plan;
  const std::set<std::string> read = scan.fields_read();
  for (const ir::Map& writer : kernel.maps) {
    for (const ir::Assignment& step : writer.body) {
      if (&writer == &scan || (read.contains(step.field) && hands_over(program, writer, scan, step.field)))
        plan.steps.push_back(step.field);
    }
  }
  add_inputs(program, scan, kernel.schedule.scan_transposed_inputs, plan);
  for (const ir::Assignment& step : scan.body) {
    const auto needs_columns = [&](const ir::Map& reader) {
      return reader.fields_read().contains(step.field) && !hands_over(program, scan, reader, step.field);
    };
    if (!program.tile_local.contains(step.field) || std::any_of(kernel.maps.begin(), kernel.maps.end(), needs_columns))
      plan.results.push_back(step.field);
  }
  return plan;
}

}  // namespace stencilbench::loops
