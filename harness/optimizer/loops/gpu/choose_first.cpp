#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "optimizer/loops/replace_values.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// Moves choices inwards: `c ? f(a) : f(b)` becomes `f(c ? a : b)`.
class ChoiceSinker {
 public:
  Value operator()(const Value& value) {
    if (value->kind != Kind::select || value[0]->varies != Varies::always || reads_in_a_row(value[0]) == 0) return {};
    const Value sunk = chosen(value[0], value[1], value[2]);
    return gathers_in(sunk) < gathers_in(value) ? sunk : Value();
  }

 private:
  /// 1 for a read at the own element, and more for one through tables.
  int reads_in_a_row(const Value& value) {
    if (const auto found = depths_.find(value->digest); found != depths_.end()) return found->second;
    int most = 0;
    for (const Value& operand : value->operands) most = std::max(most, reads_in_a_row(operand));
    return depths_[value->digest] = most + (value->kind == Kind::read ? 1 : 0);
  }

  std::ptrdiff_t gathers_in(const Value& root) {
    const ir::Scopes<Value> all = scopes_of({Store{root, root}});
    return std::ranges::count_if(
        all.nodes(), [&](const Value& value) { return value->kind == Kind::read && reads_in_a_row(value) > 1; });
  }

  /// Whether the two differ only in operands between which one can choose.
  static bool are_alike(const Value& a, const Value& b) {
    const auto can_choose = [](const Value& x, const Value& y) {
      return x->digest == y->digest || (x->is_number() && y->is_number() && x->type.of == y->type.of);
    };
    return !a->operands.empty() && a->kind == b->kind && a->name == b->name && a->parameters == b->parameters &&
           a->type.of == b->type.of && std::ranges::equal(a->operands, b->operands, can_choose);
  }

  Value chosen(const Value& condition, const Value& a, const Value& b) {
    if (a->digest == b->digest) return a;
    Value& result = choices_[{condition->digest, a->digest, b->digest}];
    if (result) return result;
    // What the element's own rows give is loaded once for all levels, and before the condition is known.
    const bool is_at_hand =
        std::max(a->varies, b->varies) != Varies::always && std::max(reads_in_a_row(a), reads_in_a_row(b)) < 2;
    if (is_at_hand || !are_alike(a, b)) return result = operation(Kind::select, a->type, {condition, a, b});
    std::vector<Value> operands = a->operands;
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = chosen(condition, a[i], b[i]);
    return result = hinted(with_operands(a, std::move(operands)), "", false);
  }

  std::map<Digest, int> depths_;
  std::map<std::array<Digest, 3>, Value> choices_;
};

}  // namespace

void choose_first(Nest& nest) {
  if (!nest.schedule.choose_first) return;
  for_each_statement(nest.body, [](Statement& together) {
    if (together.as<Together>() != nullptr) replace_values(together.body, ChoiceSinker());
  });
}

}  // namespace stencilbench::loops
