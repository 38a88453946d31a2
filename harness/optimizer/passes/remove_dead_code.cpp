#include <fmt/core.h>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

void drop_empty_writes(Program& program, ir::Map& map) {
  const ir::RangeAlgebra ranges(program);
  std::erase_if(map.body, [&](const ir::Assignment& write) {
    const bool empty = !program.is_temporary(write.field) &&
                       (ranges.is_empty(ranges.narrowed(map.elements, ir::Op::element, write.condition)) ||
                        ranges.is_empty(ranges.narrowed(map.levels, ir::Op::level, write.condition)));
    if (empty) program.note(fmt::format("removed the write of {}: its region is always empty", write.field));
    return empty;
  });
}

}  // namespace

Program remove_dead_code(Program program, const OptimizerOptions& /*options*/) {
  std::set<std::string> read;
  const auto is_live = [&](const ir::Assignment& assignment) {
    return !program.is_temporary(assignment.field) || read.contains(assignment.field);
  };
  for (auto map = program.maps.rbegin(); map != program.maps.rend(); ++map) {
    drop_empty_writes(program, *map);
    // A live step of a scan can keep another of its steps alive.
    for (std::size_t known = ~std::size_t{0}; known != read.size();) {
      known = read.size();
      for (const ir::Assignment& assignment : map->body) {
        if (!is_live(assignment)) continue;
        for (const ir::Expr& load : ir::distinct_loads({assignment.value, assignment.condition}))
          read.insert(load->name);
      }
    }
    std::erase_if(map->body, [&](const ir::Assignment& step) {
      if (!is_live(step)) program.note(fmt::format("removed {}: nothing reads it", step.field));
      return !is_live(step);
    });
  }
  remove_leftovers(program);
  return program;
}

}  // namespace stencilbench::passes
