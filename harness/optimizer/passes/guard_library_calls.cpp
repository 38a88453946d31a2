#include "optimizer/passes/guard_library_calls.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "optimizer/ir/scopes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using Conditions = std::set<Expr>;

Conditions with_conjuncts(Conditions known, const Expr& condition) {
  for (const Expr& part : ir::conjuncts(condition)) {
    if (!ir::is_true(part)) known.insert(part);
  }
  return known;
}

Expr condition_of_side(const Expr& select, std::size_t side) {
  return side == 1 ? select[0] : ir::make(ir::Op::logical_not, {select[0]});
}

/// For each value, what holds wherever it matters.
std::map<Expr, Conditions> conditions_of_use(const ir::Body& body) {
  std::map<Expr, Conditions> all;
  const auto use = [&](const Expr& value, const Conditions& known) {
    const auto [entry, is_first] = all.emplace(value, known);
    if (!is_first) std::erase_if(entry->second, [&](const Expr& condition) { return !known.contains(condition); });
  };
  for (const ir::Assignment& store : body) {
    use(store.condition, {});
    use(store.value, with_conjuncts({}, store.condition));
  }
  const std::vector<Expr> values = ir::distinct_values(roots_of(body));
  for (auto value = values.rbegin(); value != values.rend(); ++value) {
    const Conditions& known = all.at(*value);
    for (std::size_t i = 0; i < (*value)->operands.size(); ++i) {
      const bool is_side = (*value)->op == ir::Op::select && i > 0;
      use((*value)[i], is_side ? with_conjuncts(known, condition_of_side(*value, i)) : known);
    }
  }
  return all;
}

/// For each scope, what the branches around it have tested.
std::vector<Conditions> conditions_of_scopes(const ir::Body& body, const ir::Scopes<Expr>& scopes) {
  std::vector<Expr> own(scopes.count());
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (const auto scope = scopes.branch_of(i)) own[*scope] = body[i].condition;
  }
  for (const Expr& node : scopes.nodes()) {
    for (const std::size_t side : {1, 2}) {
      if (const auto scope = scopes.branch_of(node, side)) own[*scope] = condition_of_side(node, side);
    }
  }
  std::vector<Conditions> all(1);
  for (std::size_t scope = 1; scope < own.size(); ++scope)
    all.push_back(with_conjuncts(all[scopes.parent_of(scope)], own[scope]));
  return all;
}

class CallGuard {
 public:
  explicit CallGuard(const ir::Body& body)
      : scopes_(ir::scopes_of(body, ir::Branches::all)),
        of_use_(conditions_of_use(body)),
        tested_(conditions_of_scopes(body, scopes_)) {}

  /// No condition of a value's use depends on that value, so this ends.
  Expr guarded(const Expr& value) {
    if (const auto found = done_.find(value); found != done_.end()) return found->second;
    ir::Node node = *value;
    for (Expr& operand : node.operands) operand = guarded(operand);
    const Expr result(std::move(node));
    Expr guard = ir::boolean(true);
    if (is_library_call(value)) {
      for (const Expr& condition : of_use_.at(value)) {
        if (condition->on_data && !tested_[scopes_.scope_of(value)].contains(condition))
          guard = ir::make(ir::Op::logical_and, {guard, guarded(condition)});
      }
    }
    return done_[value] = ir::make(ir::Op::select, {guard, result, ir::constant(value->type, 0)});
  }

  static bool is_library_call(const Expr& value) { return value->op == ir::Op::math && value->on_level; }

 private:
  ir::Scopes<Expr> scopes_;
  std::map<Expr, Conditions> of_use_;
  std::vector<Conditions> tested_;
  std::map<Expr, Expr> done_;
};

}  // namespace

void guard_library_calls(ir::Body& body) {
  if (std::ranges::none_of(ir::distinct_values(roots_of(body)), CallGuard::is_library_call)) return;
  CallGuard guard(body);
  for (ir::Assignment& store : body) {
    store.value = guard.guarded(store.value);
    store.condition = guard.guarded(store.condition);
  }
}

}  // namespace stencilbench::passes
