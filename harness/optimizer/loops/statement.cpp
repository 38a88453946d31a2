#include "optimizer/loops/statement.hpp"

#include <algorithm>
#include <iterator>

namespace stencilbench::loops {

std::vector<Value*> Statement::values() {
  std::vector<Value*> all;
  if (auto* loop = as<Loop>()) all = {&loop->range, &loop->step, &loop->first, &loop->least_left};
  if (auto* branch = as<If>()) all = {&branch->condition};
  if (auto* let = as<Let>()) all = {&let->value};
  if (auto* known = as<Known>()) all = {&known->value};
  if (auto* store = as<Store>()) all = {&store->condition, &store->value, &store->live, &store->target};
  if (auto* prefetch = as<Prefetch>()) all = {&prefetch->address, &prefetch->beside};
  if (auto* effect = as<Run>()) all = {&effect->call};
  if (auto* memory = as<Allocate>()) {
    all = {&memory->origin};
    for (Value& extent : memory->extents) all.push_back(&extent);
  }
  std::erase_if(all, [](const Value* value) { return !*value; });
  return all;
}

Value Statement::declared() const {
  if (const auto* let = as<Let>()) return let->variable;
  if (const auto* memory = as<Allocate>()) return memory->variable;
  return as<Function>() != nullptr ? as<Function>()->variable : Value();
}

Block only(Statement statement) {
  Block block;
  block.push_back(std::move(statement));
  return block;
}

void append(Block& block, Block more) { std::move(more.begin(), more.end(), std::back_inserter(block)); }

void prepend(Block& block, Block more) {
  block.swap(more);
  append(block, std::move(more));
}

void for_each_statement(Block& block, const std::function<void(Statement&)>& visit) {
  for (Statement& statement : block) {
    for_each_statement(statement.body, visit);
    visit(statement);
  }
}

void replace_each(Block& block, const std::function<Block(Statement)>& rule) {
  Block replaced;
  for (Statement& statement : block) {
    replace_each(statement.body, rule);
    append(replaced, rule(std::move(statement)));
  }
  block = std::move(replaced);
}

Statement* loop_over(Axis axis, Block& block) {
  const auto found = std::find_if(block.begin(), block.end(), [&](const Statement& s) { return s.is_loop_over(axis); });
  return found == block.end() ? nullptr : &*found;
}

ir::Scopes<Value> scopes_of(const Block& stores) {
  std::vector<ir::Scopes<Value>::Result> results;
  for (const Statement& statement : stores) {
    if (const auto* store = statement.as<Store>()) results.push_back({store->condition, store->value, store->is_lazy});
  }
  return {results, [](const Value& value, std::size_t operand) { return value->is_lazy(operand); }};
}

}  // namespace stencilbench::loops
