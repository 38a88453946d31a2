#include <fmt/core.h>

#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

bool is_copy_of(const Program& program, const Expr& value, const std::string& field) {
  return value->op == Op::load && value->name == field && ir::at_own_point(value, program.argument(field).shape);
}

/// x <- x goes, and x <- a if p else x becomes x <- a where p, if p depends on indices alone and so gives a region.
void remove_self_copies(Program& program, ir::Map& map) {
  for (ir::Assignment& write : map.body) {
    while (write.value->op == Op::select && !write.value[0]->on_data) {
      const Expr choice = write.value;
      const bool keeps_otherwise = is_copy_of(program, choice[2], write.field);
      if (!keeps_otherwise && !is_copy_of(program, choice[1], write.field)) break;
      write.value = choice[keeps_otherwise ? 1 : 2];
      write.condition = ir::make(
          Op::logical_and, {write.condition, keeps_otherwise ? choice[0] : ir::make(Op::logical_not, {choice[0]})});
      program.note(fmt::format("{} is no longer written where it keeps its value", write.field));
    }
  }
  std::erase_if(map.body, [&](const ir::Assignment& write) {
    const bool self_copy = is_copy_of(program, write.value, write.field);
    if (self_copy) program.note(fmt::format("removed the copy of {} onto itself", write.field));
    return self_copy || ir::is_false(write.condition);
  });
}

/// Why a step is redundant, or null.
const char* redundancy(const Program& program, const ir::Assignment& step, const std::vector<std::size_t>& readers) {
  // Indices that take more than this are work, which is for the cost model to place.
  constexpr int deepest_copy = 6;
  const bool plain_read = step.value->op == Op::load && !step.value[1]->on_data && step.value->depth <= deepest_copy;
  if (step.value->operands.empty() || plain_read) return "it only copies, so its readers read its source";
  if (readers.size() != 1 || program.maps[readers[0]].order != ir::Order::parallel) return nullptr;
  const ir::Assignment& reader = program.maps[readers[0]].body[0];
  const bool only_copied = is_copy_of(program, reader.value, step.field) && !reader.condition->on_data;
  return only_copied ? "it is only copied, so it is computed in place of the copy" : nullptr;
}

}  // namespace

Program remove_copies(Program program, const OptimizerOptions& options) {
  ReaderIndex index(program);
  const Overwrites overwrites(program);
  for (ir::Map& map : program.maps) {
    if (options.fusion == Fusion::off || map.order != ir::Order::parallel || map.body.empty() ||
        !program.is_temporary(map.body[0].field))
      continue;
    const ir::Assignment step = map.body[0];
    const std::vector<std::size_t> readers = index.of(step.field);
    const char* reason = redundancy(program, step, readers);
    if (reason == nullptr || readers.empty() || is_oversized(map)) continue;
    if (program.maps[readers.back()].call > overwrites.last_call_for(map)) continue;
    for (const std::size_t reader : readers) program.maps[reader] = with_step_inlined(program.maps[reader], step);
    index.inherit_reads(readers, step);
    map.body.clear();
    program.note(fmt::format("removed {}: {}", step.field, reason));
  }
  for (ir::Map& map : program.maps) remove_self_copies(program, map);
  remove_leftovers(program);
  return program;
}

}  // namespace stencilbench::passes
