#include <algorithm>
#include <map>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

bool is_close_above(const Value& root, const Value& part, int steps = 5) {
  const auto has_it = [&](const Value& operand) { return is_close_above(operand, part, steps - 1); };
  return root->digest == part->digest || (steps > 0 && std::ranges::any_of(root->operands, has_it));
}

/// Whether it is `a + (c ? x : 0)` or `a - (c ? x : 0)`, where c waits for a.
bool waits_for_its_own_choice(const Value& sum) {
  if ((sum->kind != Kind::add && sum->kind != Kind::subtract) || sum->type.of != ValueType::real) return false;
  const Value& choice = sum[1];
  return choice->kind == Kind::select && choice->lazy_operands == 0 && is_constant(choice[2], 0) &&
         sum[0]->varies == Varies::always && is_close_above(choice[0], sum[0]);
}

class ChoiceRaiser {
 public:
  Value operator()(const Value& value) {
    if (value->operands.empty()) return value;
    if (const auto found = done_.find(value->digest); found != done_.end()) return found->second;
    Value result = with_each_operand(value, [&](const Value& operand) { return (*this)(operand); });
    if (waits_for_its_own_choice(result)) {
      // Adding the 0 stays, as it changes the sign of -0.
      const Value choice = result[1];
      const auto with = [&](const Value& term) { return operation(result->kind, result->type, {result[0], term}); };
      result =
          hinted(with_operands(choice, {choice[0], with(choice[1]), with(choice[2])}), value->hint, value->wants_name);
    }
    return done_[value->digest] = result;
  }

 private:
  std::map<Digest, Value> done_;
};

}  // namespace

void choose_last(Nest& nest) {
  for_each_statement(nest.body, [](Statement& together) {
    if (together.as<Together>() == nullptr) return;
    ChoiceRaiser raise;
    for (Statement& statement : together.body) {
      if (auto* store = statement.as<Store>()) store->value = raise(store->value);
    }
  });
}

}  // namespace stencilbench::loops
