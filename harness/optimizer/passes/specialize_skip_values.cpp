#include <fmt/core.h>

#include <limits>
#include <map>
#include <set>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"
#include "support/text.hpp"

namespace stencilbench::passes {
namespace {

bool is_skip_test(const ir::Expr& expr) {
  return expr->op == ir::Op::not_equal && expr[0]->op == ir::Op::neighbour && ir::is_constant(expr[1], skip_value);
}

std::string row_named_by(const ir::Expr& end) {
  return end->op == ir::Op::constant ? fmt::format("{:.0f}", end->value) : end->op == ir::Op::scalar ? end->name : "";
}

/// The rows that the map's own elements lie in. Among several calls, those of the narrowest `on` line that holds it.
SkipFreeSlot rows_of(const Program& program, const ir::Map& map, const Scalars& scalars) {
  const ir::RangeAlgebra ranges(program);
  SkipFreeSlot rows{.in_domain_only = map.kind == program.domain.elements &&
                                      ranges.contains(program.domain_elements(), map.elements)};
  if (!program.has_several_calls()) return rows;
  double fewest =
      rows.in_domain_only ? length_of(program.domain_elements(), scalars) : std::numeric_limits<double>::infinity();
  for (const ir::DeclaredRange& declared : program.declared_ranges) {
    const ir::Range& range = declared.range;
    if (declared.kind != map.kind || !ranges.contains(range, map.elements) || length_of(range, scalars) >= fewest)
      continue;
    fewest = length_of(range, scalars);
    rows = {.first_row = row_named_by(range.begin), .end_row = row_named_by(range.end)};
  }
  return rows;
}

void report(Program& program, const std::map<SkipFreeSlot, bool>& complete) {
  std::map<std::string, std::set<std::string>> slots_by_outcome;
  for (const auto& [slot, is_complete] : complete) {
    const std::string outcome =
        fmt::format("{} has {} skip values {}, so the test {}", info(slot.table).name, is_complete ? "no" : "some",
                    slot.is_for_some_rows() ? "in the domain" : "on this grid", is_complete ? "goes" : "stays");
    slots_by_outcome[outcome].insert(std::to_string(slot.slot));
    if (is_complete) program.preconditions.skip_free.push_back(slot);
  }
  for (const auto& [outcome, slots] : slots_by_outcome)
    program.note(fmt::format("{} (slot {})", outcome, join({slots.begin(), slots.end()}, ", ")));
}

}  // namespace

Program specialize_skip_values(Program program, const OptimizerOptions& options) {
  if (options.mesh == nullptr) return program;
  std::map<SkipFreeSlot, bool> complete;
  for (ir::Map& map : program.maps) {
    const SkipFreeSlot own_rows = rows_of(program, map, options.scalars);
    rewrite(map, [&](const ir::Expr& expr) {
      if (!is_skip_test(expr)) return expr;
      SkipFreeSlot slot = expr[0][0]->op == ir::Op::element ? own_rows : SkipFreeSlot();
      slot.table = expr[0]->table;
      slot.slot = expr[0]->slot;
      if (!complete.contains(slot)) complete[slot] = holds(slot, *options.mesh, options.scalars);
      return complete[slot] ? ir::boolean(true) : expr;
    });
  }
  report(program, complete);
  remove_leftovers(program);
  return program;
}

}  // namespace stencilbench::passes
