#include <fmt/core.h>

#include <algorithm>

#include "optimizer/ir/level_reads.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// A read of one level, such as a scan's first value, brings in one line of a column at most.
bool is_read_beyond_one_level(const Program& program, const std::string& field) {
  return std::any_of(program.maps.begin(), program.maps.end(), [&](const ir::Map& map) {
    if (!map.fields_read().contains(field)) return false;
    const std::vector<ir::LevelRead> reads = ir::level_reads(program, map);
    return std::any_of(reads.begin(), reads.end(),
                       [&](const ir::LevelRead& read) { return read.load->name == field && !read.single_level; });
  });
}

}  // namespace

Program stream_stores(Program program, const OptimizerOptions& /*options*/) {
  for (const Argument& output : program.arguments) {
    if (!output.is_output() || output.type != ValueType::real || !output.shape.levels ||
        is_read_beyond_one_level(program, output.name))
      continue;
    bool streams = false;
    for (ir::Map& map : program.maps) {
      for (ir::Body* body : map.bodies()) {
        for (ir::Assignment& write : *body) {
          // Under a condition on data, few cache lines are written whole.
          if (write.field == output.name && !write.condition->on_data) streams = write.streaming = true;
        }
      }
    }
    if (streams)
      program.note(fmt::format("{} is stored past the cache, since its old values are not needed", output.name));
  }
  return program;
}

}  // namespace stencilbench::passes
