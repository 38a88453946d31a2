#include <unordered_map>
#include <utility>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// A block to which values are moved.
struct Home {
  /// To stand before the statement of that block that is being looked at.
  Block lets;
  std::map<Digest, Value> variables;
};

class Hoister {
 public:
  explicit Hoister(Nest& nest) : nest_(nest) {}

  void hoist_to_head_and_elements() {
    Home top;
    top_ = &top;
    for (Statement& statement : nest_.body) visit(statement);
    append(nest_.head, std::move(top.lets));
  }

  /// Leaves in its branch what only a branch needs.
  void hoist_unconditional_values(Block& of_element) {
    keeps_branches_ = true;
    hoist_into(of_element);
  }

 private:
  void hoist_into(Block& of_element) {
    Home home;
    element_ = &home;
    Block result;
    for (Statement& statement : of_element) {
      visit(statement);
      append(result, std::exchange(home.lets, {}));
      result.push_back(std::move(statement));
    }
    of_element = std::move(result);
    element_ = nullptr;
  }

  void visit(Statement& statement) {
    done_ = {};
    if (statement.as<Together>() != nullptr) return visit_stores(statement.body);
    for (Value* value : statement.values()) *value = without_invariants(*value);
    if (statement.is_loop_over(Axis::elements)) return hoist_into(statement.body);
    if (statement.as<Function>() != nullptr) return hoist_into(statement.body.front().body);
    for (Statement& inner : statement.body) visit(inner);
  }

  void visit_stores(Block& stores) {
    in_stores_ = true;
    if (keeps_branches_) scopes_ = scopes_of(stores);
    for (Statement& store : stores) {
      for (Value* value : store.values()) *value = moved_if_invariant(*value, without_invariants(*value));
    }
    in_stores_ = false;
    scopes_.reset();
  }

  /// Null if the value must stay.
  Home* home_of(const Value& value) const {
    if (value->varies == Varies::always || (scopes_ && scopes_->scope_of(value) != 0)) return nullptr;
    return value->varies == Varies::never && top_ != nullptr ? top_ : element_;
  }

  /// Reads and values with names go first, so that what is left of an invariant value is short.
  Value without_invariants(const Value& value) {
    if (value->operands.empty()) return value;
    if (const auto found = done_.find(&*value); found != done_.end()) return found->second.second;
    Home* const home = home_of(value);
    Value result = with_each_operand(value, [&](const Value& operand) {
      const Value rest = without_invariants(operand);
      return home == nullptr && in_stores_ ? moved_if_invariant(operand, rest) : rest;
    });
    if (home != nullptr && result->lazy_operands != 0 && !keeps_branches_) {
      Term eager = *result;
      eager.lazy_operands = 0;
      result = Value(std::move(eager));
    }
    if (home != nullptr && (result->kind == Kind::read || result->wants_name || result->is_too_long_for_a_line()))
      result = moved_to(*home, result);
    done_.emplace(&*value, std::pair(value, result));
    return result;
  }

  Value moved_if_invariant(const Value& original, const Value& now) {
    Home* const home = home_of(original);
    const bool is_worth_it = now->type.form == Form::number && !now->operands.empty();
    return home != nullptr && is_worth_it ? moved_to(*home, now) : now;
  }

  Value moved_to(Home& home, const Value& value) {
    Value& variable = home.variables[value->digest];
    if (variable) return variable;
    variable = nest_.variable_for(value);
    home.lets.emplace_back(Let{variable, value});
    return variable;
  }

  Nest& nest_;
  bool keeps_branches_ = false;
  Home* top_ = nullptr;
  Home* element_ = nullptr;
  bool in_stores_ = false;
  std::optional<ir::Scopes<Value>> scopes_;
  /// Within one statement. It holds the original too, so that its address is not reused.
  std::unordered_map<const Term*, std::pair<Value, Value>> done_;
};

}  // namespace

void hoist_values(Nest& nest) {
  if (nest.schedule.hoist) Hoister(nest).hoist_to_head_and_elements();
  if (!nest.is_on_gpu()) return;
  for_each_statement(nest.body, [&](Statement& thread) {
    if (loop_over(Axis::levels, thread.body) != nullptr) Hoister(nest).hoist_unconditional_values(thread.body);
  });
}

}  // namespace stencilbench::loops
