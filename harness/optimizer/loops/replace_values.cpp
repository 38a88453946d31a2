#include "optimizer/loops/replace_values.hpp"

#include <map>

namespace stencilbench::loops {

void replace_values(Block& stores, const std::function<Value(const Value&)>& rule) {
  std::map<Digest, Value> done;
  const std::function<Value(const Value&)> rebuilt = [&](const Value& value) {
    if (value->operands.empty()) return value;
    if (const auto found = done.find(value->digest); found != done.end()) return found->second;
    Value result = with_each_operand(value, std::cref(rebuilt));
    if (const Value replacement = rule(result)) result = hinted(replacement, value->hint, value->wants_name);
    return done[value->digest] = result;
  };
  for (Statement& statement : stores) {
    if (auto* store = statement.as<Store>()) store->value = rebuilt(store->value);
  }
}

}  // namespace stencilbench::loops
