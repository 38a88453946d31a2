#include <fmt/core.h>

#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program specialize_sizes(Program program, const OptimizerOptions& options) {
  if (!options.specialize) return program;
  auto& fixed = program.preconditions.fixed;
  for (const auto& group : {builtin::sizes, builtin::bounds}) {
    for (const char* name : group) {
      fixed[name] = static_cast<std::int64_t>(options.scalars.at(name));
      program.note(fmt::format("{} = {}", name, fixed[name]));
    }
  }
  ir::Rewriter rewriter([&](const ir::Expr& expr) {
    return expr->op == ir::Op::scalar && fixed.contains(expr->name) ? ir::integer(fixed[expr->name]) : expr;
  });
  for (ir::Map& map : program.maps) {
    for (ir::Range* range : {&map.elements, &map.levels}) *range = {rewriter(range->begin), rewriter(range->end)};
    rewrite(map.body, rewriter);
  }
  remove_leftovers(program);
  return program;
}

}  // namespace stencilbench::passes
