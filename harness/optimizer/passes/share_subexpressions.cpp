#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program share_subexpressions(Program program, const OptimizerOptions& /*options*/) {
  for (ir::Map& map : program.maps) {
    const auto operations = [&] {
      const std::vector<ir::Expr> nodes = ir::all_nodes(roots_of(map.body));
      return std::count_if(nodes.begin(), nodes.end(), [](const ir::Expr& node) { return !node->operands.empty(); });
    };
    const auto before = operations();
    std::set<ir::Expr> first_seen;
    rewrite(map, [&](const ir::Expr& expr) { return *first_seen.insert(expr).first; });
    if (operations() < before)
      program.note(fmt::format("{}: {} -> {} operations and loads", map.name(), before, operations()));
  }
  return program;
}

}  // namespace stencilbench::passes
