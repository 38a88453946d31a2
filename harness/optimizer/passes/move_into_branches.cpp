#include <fmt/core.h>

#include <algorithm>

#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/scopes.hpp"
#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/guard_library_calls.hpp"
#include "optimizer/passes/passes.hpp"
#include "support/text.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;

/// Below this, the test and an occasional wrong prediction cost more than they save.
constexpr double least_cycles_saved = 4;
/// The same where the data of each vector decides, and a CPU often predicts wrongly.
constexpr double least_cycles_saved_by_data = 10;

/// What only one scope, with those inside it, needs.
struct OwnWork {
  double cycles = 0;
  std::set<std::string> fields;
};

/// The test of a reduction for a missing neighbour nearly always passes, so a branch would skip nothing.
bool tests_neighbours(const Expr& condition) {
  const std::vector<Expr> parts = ir::conjuncts(condition);
  return std::all_of(parts.begin(), parts.end(), [](const Expr& part) {
    return part->op == ir::Op::not_equal && part[0]->op == ir::Op::neighbour;
  });
}

class BranchFinder {
 public:
  BranchFinder(Program& program, const ir::Map& map, ir::Body& body, const OptimizerOptions& options)
      : program_(program),
        map_(map),
        body_(body),
        reports_(&body == &map.body),
        is_border_(
            std::ranges::any_of(map.borders, [&](const ir::LevelPiece& border) { return &border.body == &body; })),
        on_cpu_(!options.gpu),
        scopes_(ir::scopes_of(body, ir::Branches::all)),
        work_(scopes_.count()) {
    std::map<std::string, std::size_t> field_scopes;
    for (const Expr& node : scopes_.nodes()) {
      // A CPU computes what does not depend on the level before any branch.
      if (!node->on_level && !options.gpu) continue;
      const std::size_t scope = scopes_.scope_of(node);
      for (std::size_t outer = scope; outer != 0; outer = scopes_.parent_of(outer))
        work_[outer].cycles += cycles_of(node, options);
      if (node->op != ir::Op::load || !node->on_element) continue;
      const auto entry = field_scopes.emplace(node->name, scope).first;
      entry->second = scopes_.common_scope(entry->second, scope);
    }
    for (const auto& [field, scope] : field_scopes) {
      for (std::size_t outer = scope; outer != 0; outer = scopes_.parent_of(outer)) work_[outer].fields.insert(field);
    }
  }

  void mark() {
    std::map<const ir::Node*, Expr> marked;
    for (const Expr& expr : scopes_.nodes()) {
      ir::Node node = *expr;
      for (Expr& operand : node.operands) operand = marked.at(&*operand);
      for (const std::size_t side : {1, 2}) {
        const auto scope = scopes_.branch_of(expr, side);
        if (scope && !tests_neighbours(expr[0]) && !has_like_sides(expr) && is_worth_it(*scope, expr[0], side == 1))
          node.lazy_operands |= 1U << side;
      }
      marked[&*expr] = Expr(std::move(node));
    }
    for (std::size_t i = 0; i < body_.size(); ++i) {
      const auto scope = scopes_.branch_of(i);
      body_[i].lazy = scope && is_worth_it(*scope, body_[i].condition, true);
      body_[i].value = marked.at(&*body_[i].value);
      body_[i].condition = marked.at(&*body_[i].condition);
    }
  }

 private:
  bool is_hard_to_predict(const Expr& condition) const { return on_cpu_ && condition->on_level && condition->on_data; }

  /// A choice between two sides that read the same fields, such as the upwind cell's, is no rare case to be skipped.
  bool has_like_sides(const Expr& select) const {
    const auto chosen = scopes_.branch_of(select, 1);
    const auto other = scopes_.branch_of(select, 2);
    if (!chosen || !other || !is_hard_to_predict(select[0])) return false;
    const OwnWork& a = work_[*chosen];
    const OwnWork& b = work_[*other];
    return a.fields.empty() && b.fields.empty() && std::max(a.cycles, b.cycles) < 2 * std::min(a.cycles, b.cycles);
  }

  bool is_worth_it(std::size_t scope, const Expr& condition, bool if_true) {
    // The tests of the level that a border has kept go both ways within its vector.
    if (is_border_ && !condition->on_data && roots_of(body_) != roots_of(map_.body)) return false;
    const OwnWork& work = work_[scope];
    const double least = is_hard_to_predict(condition) ? least_cycles_saved_by_data : least_cycles_saved;
    if (work.fields.empty() && work.cycles < least) return false;
    if (reports_) {
      const std::string loads =
          work.fields.empty() ? "" : " and every load of " + join({work.fields.begin(), work.fields.end()}, ", ");
      program_.note(fmt::format("{}: {:.0f} estimated cycles{} run only where {} is {}", map_.name(), work.cycles,
                                loads, condition->label.empty() ? to_string(condition, map_.kind) : condition->label,
                                if_true));
    }
    return true;
  }

  Program& program_;
  const ir::Map& map_;
  ir::Body& body_;
  bool reports_;
  bool is_border_;
  bool on_cpu_;
  ir::Scopes<Expr> scopes_;
  std::vector<OwnWork> work_;
};

}  // namespace

Program move_into_branches(Program program, const OptimizerOptions& options) {
  for (ir::Map& map : program.maps) {
    for (ir::Body* body : map.bodies()) {
      if (!options.gpu) guard_library_calls(*body);
      BranchFinder(program, map, *body, options).mark();
    }
  }
  return program;
}

}  // namespace stencilbench::passes
