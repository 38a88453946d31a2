#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "optimizer/ir/level_reads.hpp"
#include "optimizer/ir/streaming.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// The map, or else what it does at the elements of its largest piece.
std::vector<ir::Map> main_parts(const ir::Map& map) {
  std::vector<ir::Map> parts;
  for (const ir::LevelPiece& piece : map.pieces) {
    if (piece.elements == map.pieces[0].elements)
      parts.push_back({map.kind, map.elements, piece.levels, map.order, piece.body});
  }
  return parts.empty() ? std::vector{map} : parts;
}

/// A read of one level, such as a scan's first value, brings in one line of a column at most.
std::map<int, FieldSet> fields_read_beyond_one_level(const Program& program) {
  std::map<int, FieldSet> by_call;
  for (const ir::Map& map : program.maps) {
    const FieldSet read = map.fields_read();
    if (std::none_of(read.begin(), read.end(), [&](const auto& name) { return program.argument(name).is_output(); }))
      continue;
    for (const ir::Map& part : main_parts(map)) {
      for (const ir::LevelRead& level_read : ir::level_reads(program, part)) {
        if (!level_read.single_level) by_call[map.call].insert(level_read.load->name);
      }
    }
  }
  return by_call;
}

std::int64_t most_streams_in_one_loop(std::span<const ir::Map> kernel, const Schedule& schedule) {
  std::int64_t most = 0;
  for (const ir::Map& map : kernel) {
    most = std::max(most, std::count_if(map.body.begin(), map.body.end(), [&](const ir::Assignment& store) {
                      return schedule.streamed_outputs.contains(store.field);
                    }));
  }
  return most;
}

}  // namespace

Program stream_stores(Program program, const OptimizerOptions& options) {
  if (options.stays_cached) return program;
  std::map<int, FieldSet> read = fields_read_beyond_one_level(program);
  FieldSet streamed;
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    for (const ir::Map& map : kernel) {
      for (const ir::Assignment& store : map.body) {
        if (!ir::is_streamable(program.argument(store.field)) || read[map.call].contains(store.field) ||
            !ir::written_levels(store))
          continue;
        schedule.streamed_outputs.insert(store.field);
        if (streamed.insert(store.field).second)
          program.note(fmt::format("{} is stored past the cache, since its old values are not needed", store.field));
      }
    }
  }
  const int buffers = options.cpu_tuning.write_combining_buffers;
  for (const auto& [kernel, schedule] : program.editable_kernels()) {
    const std::int64_t at_once = most_streams_in_one_loop(kernel, schedule);
    schedule.whole_line_stores = at_once > buffers;
    if (schedule.whole_line_stores) {
      program.note(fmt::format("{} streams {} outputs through {} write-combining buffers, so each line goes at once",
                               kernel.back().name(), at_once, buffers));
    }
  }
  return program;
}

}  // namespace stencilbench::passes
