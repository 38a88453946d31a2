#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "optimizer/ir/overwrites.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using Maps = std::vector<ir::Map>;

/// Moves the updates to the end, each after the others that read its fields, as far as no cycle prevents it.
void order_updates_last(const Program& program, const Updates& updates, Maps& maps) {
  auto next = std::stable_partition(maps.begin(), maps.end(), [&](const ir::Map& map) {
    return !updates.include(map) || writes_a_step(program, map);
  });
  // Of each field, among the updates that are not placed yet.
  std::map<std::string, int> readers;
  const auto count_reads = [&](const ir::Map& map, int change) {
    for (const std::string& field : map.fields_read()) readers[field] += map.writes(field) ? 0 : change;
  };
  for (auto map = next; map != maps.end(); ++map) count_reads(*map, 1);
  for (; next != maps.end(); ++next) {
    const auto free = std::find_if(next, maps.end(), [&](const ir::Map& map) {
      return std::all_of(map.body.begin(), map.body.end(),
                         [&](const ir::Assignment& write) { return readers[write.field] == 0; });
    });
    if (free != maps.end()) std::rotate(next, free, free + 1);
    count_reads(*next, -1);
  }
}

/// Redirects the reads that could see the update by the first map to a copy, and returns whether there were any.
bool redirect_racing_reads(std::span<ir::Map> maps, const Argument& field, const std::string& copy) {
  bool any = false;
  for (ir::Map& reader : maps) {
    if (reader.loads_of(field.name).empty()) continue;
    rewrite(reader, [&](const Expr& read) {
      if (read->op != ir::Op::load || read->name != field.name ||
          (&reader == maps.data() && ir::at_own_point(read, field.shape)))
        return read;
      any = true;
      return ir::load(copy, read->type, read[0], 0, read[1], read->place);
    });
  }
  return any;
}

void copy_if_racing(Program& program, Maps& call, const Argument& field) {
  const auto writer = std::ranges::find_if(call, [&](const ir::Map& map) { return map.writes(field.name); });
  if (writer == call.end()) return;
  const std::string ending = writer->call == 0 ? "_on_entry" : fmt::format("_on_entry_{}", writer->call + 1);
  const std::string copy = unused_name(program, field.name + ending);
  if (!redirect_racing_reads({writer, call.end()}, field, copy))
    return program.note(fmt::format("{} is updated in place: no read can see the update", field.name));
  program.arguments.push_back({copy, Role::temporary, field.type, field.shape});
  call.insert(writer, {.kind = writer->kind,
                       .elements = program.all_elements(field.shape),
                       .levels = program.all_levels(field.shape),
                       .body = {{copy, ir::load_at_own_point(field)}},
                       .call = writer->call});
  program.note(
      fmt::format("{} is copied to {} first: it is read at another point, or after its update", field.name, copy));
}

}  // namespace

Program double_buffer(Program program, const OptimizerOptions& /*options*/) {
  const Updates updates(program);
  std::vector<Argument> fields = program.arguments;
  std::erase_if(fields, [](const Argument& field) { return field.role != Role::inout; });
  Maps result;
  for (const std::span<ir::Map> maps : program.calls()) {
    Maps call(maps.begin(), maps.end());
    order_updates_last(program, updates, call);
    for (const Argument& field : fields) copy_if_racing(program, call, field);
    std::ranges::move(call, std::back_inserter(result));
  }
  program.maps = std::move(result);
  program.in_place = true;
  return program;
}

}  // namespace stencilbench::passes
