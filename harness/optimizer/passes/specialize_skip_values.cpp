#include <fmt/core.h>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"
#include "support/text.hpp"

namespace stencilbench::passes {
namespace {

bool is_skip_test(const ir::Expr& expr) {
  return expr->op == ir::Op::not_equal && expr[0]->op == ir::Op::neighbour && ir::is_constant(expr[1], skip_value);
}

void report(Program& program, const std::map<SkipFreeSlot, bool>& complete) {
  std::map<std::string, std::vector<std::string>> slots_by_outcome;
  for (const auto& [slot, is_complete] : complete) {
    const std::string outcome =
        fmt::format("{} has {} skip values {}, so the test {}", info(slot.table).name, is_complete ? "no" : "some",
                    slot.in_domain_only ? "in the domain" : "on this grid", is_complete ? "goes" : "stays");
    slots_by_outcome[outcome].push_back(std::to_string(slot.slot));
    if (is_complete) program.preconditions.skip_free.push_back(slot);
  }
  for (const auto& [outcome, slots] : slots_by_outcome)
    program.note(fmt::format("{} (slot {})", outcome, join(slots, ", ")));
}

}  // namespace

Program specialize_skip_values(Program program, const OptimizerOptions& options) {
  if (options.mesh == nullptr) return program;
  const ir::RangeAlgebra ranges(program);
  std::map<SkipFreeSlot, bool> complete;
  for (ir::Map& map : program.maps) {
    const bool in_domain =
        map.kind == program.domain.elements && ranges.contains(program.domain_elements(), map.elements);
    rewrite(map, [&](const ir::Expr& expr) {
      if (!is_skip_test(expr)) return expr;
      const SkipFreeSlot slot{expr[0]->table, expr[0]->slot, in_domain && expr[0][0]->op == ir::Op::element};
      if (!complete.contains(slot)) complete[slot] = holds(slot, *options.mesh, options.scalars);
      return complete[slot] ? ir::boolean(true) : expr;
    });
  }
  report(program, complete);
  remove_leftovers(program);
  return program;
}

}  // namespace stencilbench::passes
