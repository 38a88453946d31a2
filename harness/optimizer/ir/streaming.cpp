#include "optimizer/ir/streaming.hpp"

#include <algorithm>

namespace stencilbench::ir {

bool is_streamable(const Argument& field) {
  return field.is_output() && field.shape.elements && field.shape.levels &&
         (field.type == ValueType::real || field.type == ValueType::single);
}

std::optional<WrittenLevels> written_levels(const Assignment& store) {
  constexpr std::size_t most_column_tests = 16;
  Expr condition = boolean(true);
  for (const Expr& part : conjuncts(store.condition)) {
    if (part->on_level) condition = make(Op::logical_and, {condition, part});
  }
  if (condition->on_data) return std::nullopt;
  std::set<Expr> tests;
  for (const Expr& value : distinct_values({condition})) {
    for (const Expr& operand : value->operands) {
      if (!value->on_level || operand->on_level || !operand->on_element) continue;
      if (operand->type != ValueType::boolean) return std::nullopt;
      tests.insert(operand);
    }
  }
  if (tests.size() > most_column_tests) return std::nullopt;
  return WrittenLevels{condition, {tests.begin(), tests.end()}};
}

bool streams(const Map& map, const std::string& field, const Schedule& schedule) {
  return schedule.streamed_outputs.contains(field) && map.order == Order::parallel &&
         std::any_of(map.body.begin(), map.body.end(),
                     [&](const Assignment& store) { return store.field == field && written_levels(store); });
}

}  // namespace stencilbench::ir
