#include <algorithm>
#include <set>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

void add_variables(const Value& value, std::set<std::string>& used) {
  if (value->kind == Kind::variable || value->kind == Kind::index) used.insert(value->name);
  for (const Value& operand : value->operands) add_variables(operand, used);
}

/// From the last statement to the first, so that all uses of a variable are seen before its declaration.
void remove_from(Block& block, std::set<std::string>& used) {
  Block kept;
  for (auto statement = block.rbegin(); statement != block.rend(); ++statement) {
    const Value variable = statement->declared();
    if (variable && used.erase(variable->name) == 0) continue;
    remove_from(statement->body, used);
    for (const Value* value : statement->values()) add_variables(*value, used);
    kept.push_back(std::move(*statement));
  }
  std::reverse(kept.begin(), kept.end());
  block = std::move(kept);
}

}  // namespace

void remove_unused(Nest& nest) {
  std::set<std::string> used;
  remove_from(nest.body, used);
  remove_from(nest.head, used);
}

}  // namespace stencilbench::loops
