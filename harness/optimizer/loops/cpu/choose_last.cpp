#include <algorithm>

#include "optimizer/loops/replace_values.hpp"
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

Value with_choice_raised(const Value& sum) {
  if (!waits_for_its_own_choice(sum)) return {};
  // Adding the 0 stays, as it changes the sign of -0.
  const Value& choice = sum[1];
  const auto with = [&](const Value& term) { return operation(sum->kind, sum->type, {sum[0], term}); };
  return with_operands(choice, {choice[0], with(choice[1]), with(choice[2])});
}

}  // namespace

void choose_last(Nest& nest) {
  for_each_statement(nest.body, [](Statement& together) {
    if (together.as<Together>() != nullptr) replace_values(together.body, with_choice_raised);
  });
}

}  // namespace stencilbench::loops
