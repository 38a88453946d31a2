#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;

bool updates_in_place(const Program& program, const ir::Map& map) {
  return std::any_of(map.body.begin(), map.body.end(),
                     [&](const ir::Assignment& write) { return program.argument(write.field).role == Role::inout; });
}

/// Moves the updates to the end, each after the others that read its fields, as far as no cycle prevents it.
void order_updates_last(Program& program) {
  std::vector<ir::Map>& maps = program.maps;
  auto next = std::stable_partition(maps.begin(), maps.end(),
                                    [&](const ir::Map& map) { return !updates_in_place(program, map); });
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

/// Redirects the reads that could see the update at `writer` to a copy, and returns whether there were any.
bool redirect_racing_reads(Program& program, std::size_t writer, const Argument& field, const std::string& copy) {
  bool any = false;
  for (const std::size_t reader : readers_of(program, field.name)) {
    if (reader < writer) continue;
    rewrite(program.maps[reader], [&](const Expr& read) {
      if (read->op != ir::Op::load || read->name != field.name ||
          (reader == writer && ir::at_own_point(read, field.shape)))
        return read;
      any = true;
      return ir::load(copy, read->type, read[0], 0, read[1], read->place);
    });
  }
  return any;
}

}  // namespace

Program double_buffer(Program program, const OptimizerOptions& /*options*/) {
  order_updates_last(program);
  for (const Argument& field : std::vector<Argument>(program.arguments)) {
    if (field.role != Role::inout) continue;
    const auto writer = std::find_if(program.maps.begin(), program.maps.end(),
                                     [&](const ir::Map& map) { return map.writes(field.name); });
    if (writer == program.maps.end()) continue;
    std::string copy = field.name + "_on_entry";
    while (program.find(copy) != nullptr) copy += "2";
    if (!redirect_racing_reads(program, writer - program.maps.begin(), field, copy)) {
      program.note(fmt::format("{} is updated in place: no read can see the update", field.name));
      continue;
    }
    program.arguments.push_back({copy, Role::temporary, field.type, field.shape});
    ir::Map snapshot{writer->kind, program.all_elements(field.shape), program.all_levels(field.shape)};
    snapshot.body = {{copy, ir::load(field.name, field.type, field.shape.elements ? ir::element() : ir::integer(0), 0,
                                     field.shape.levels ? ir::level() : ir::integer(0))}};
    program.maps.insert(writer, snapshot);
    program.note(
        fmt::format("{} is copied to {} first: it is read at another point, or after its update", field.name, copy));
  }
  program.in_place = true;
  return program;
}

}  // namespace stencilbench::passes
