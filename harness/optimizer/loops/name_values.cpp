#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// Turns the shared nodes of some stores into a sequence of statements.
class Namer {
 public:
  Namer(Nest& nest, Block stores)
      : nest_(nest), stores_(std::move(stores)), scopes_(scopes_of(stores_)), nodes_(scopes_.count()) {
    for (const Value& node : scopes_.nodes()) nodes_[scopes_.scope_of(node)].push_back(node);
    if (!nest.schedule.loads_first) return;
    for (std::vector<Value>& nodes : nodes_) put_loads_first(nodes);
  }

  /// Everything is in a variable before the first store, which may overwrite what another value reads.
  Block values_then_stores() {
    Block block = compute(0);
    Block stores;
    std::size_t results = 0;
    for (Statement statement : stores_) {
      if (auto* store = statement.as<Store>()) {
        const std::string name = store->field.empty() ? "value" : store->field;
        if (store->condition && !store->condition->operands.empty())
          store->condition = held(store->condition, name + "_where", block);
        const auto branch = scopes_.branch_of(results++);
        store->value = branch ? in_branch(*branch, store->condition, store->value, block)
                              : held(store->value, name + "_new", block);
      } else if (statement.as<Prefetch>()->beside) {
        continue;
      }
      stores.push_back(std::move(statement));
    }
    append(block, std::move(stores));
    return block;
  }

  /// For one store that only stands for this value, which then uses the names.
  Block parts_of(Value& value) {
    root_ = &*value;
    Block block = compute(0);
    value = named(value);
    return block;
  }

 private:
  /// The reads and all that their addresses need.
  static void put_loads_first(std::vector<Value>& nodes) {
    std::unordered_set<const Term*> early;
    const std::function<void(const Value&)> mark = [&](const Value& node) {
      if (early.insert(&*node).second) std::ranges::for_each(node->operands, mark);
    };
    for (const Value& node : nodes) {
      if (node->kind == Kind::read) mark(node);
    }
    std::stable_partition(nodes.begin(), nodes.end(), [&](const Value& node) { return early.contains(&*node); });
  }

  Value named(const Value& node) const { return node->operands.empty() ? node : named_.at(&*node); }

  Value define(const Value& value, Block& block) {
    if (value->operands.empty() && value->varies != Varies::always) return value;
    // Later rewrites move nothing, and here only a variable that stores may change must count as varying.
    Value name = nest_.variable_for(value);
    name = variable(name->name, name->type, Varies::never);
    block.emplace_back(Let{name, value});
    return name;
  }

  Value held(const Value& node, const std::string& hint, Block& block) {
    return define(hinted(named(node), hint, true), block);
  }

  Block compute(std::size_t scope) {
    Block block;
    for (const Statement& statement : stores_) {
      const auto* prefetch = statement.as<Prefetch>();
      if (prefetch != nullptr && prefetch->beside && scopes_.scope_of(prefetch->beside) == scope)
        block.emplace_back(Prefetch{prefetch->address, prefetch->cache_level});
    }
    for (const Value& node : nodes_[scope]) {
      if (node->operands.empty()) continue;
      const Value value = node->lazy_operands != 0
                              ? lazy_select(node, block)
                              : with_each_operand(node, [&](const Value& operand) { return named(operand); });
      const bool is_part_of_an_address = is_shifted_index(node) || node->kind == Kind::range ||
                                         node->kind == Kind::member || node->kind == Kind::symbol;
      const bool needs_name = scopes_.uses_of(node) > 1 || node->wants_name ||
                              (nest_.schedule.loads_first && node->kind == Kind::read && node->is_number()) ||
                              value->is_too_long_for_a_line();
      named_[&*node] = needs_name && !is_part_of_an_address && &*node != root_ ? define(value, block) : value;
    }
    return block;
  }

  Value lazy_select(const Value& select, Block& block) {
    const Value test = define(named(select[0]), block);
    const auto side = [&](std::size_t operand, const Value& taken) {
      const auto branch = scopes_.branch_of(select, operand);
      return branch ? in_branch(*branch, taken, select[operand], block) : named(select[operand]);
    };
    const Value chosen = side(1, test);
    return with_operands(select, {test, chosen, side(2, operation(Kind::logical_not, test->type, {test}))});
  }

  Value in_branch(std::size_t scope, const Value& test, const Value& node, Block& block) {
    Value result = nest_.fresh("branch", {node->type.of, Form::number, node->type.is_vector}, Varies::never);
    Block inner = compute(scope);
    inner.emplace_back(Store{result, named(node)});
    block.emplace_back(Let{result, {}, true});
    block.emplace_back(If{test->type.is_vector ? call("any", {ValueType::boolean}, {test}) : test}, std::move(inner));
    return result;
  }

  Nest& nest_;
  Block stores_;
  ir::Scopes<Value> scopes_;
  /// Those of each scope, operands first.
  std::vector<std::vector<Value>> nodes_;
  std::unordered_map<const Term*, Value> named_;
  const Term* root_ = nullptr;
};

void name_values_in(Nest& nest, Block& block) {
  for (Statement& statement : std::exchange(block, {})) {
    if (statement.as<Together>() != nullptr) {
      append(block, Namer(nest, std::move(statement.body)).values_then_stores());
      continue;
    }
    name_values_in(nest, statement.body);
    for (Value* value : statement.values()) append(block, Namer(nest, {Store{*value, *value}}).parts_of(*value));
    block.push_back(std::move(statement));
  }
}

}  // namespace

void name_values(Nest& nest) {
  name_values_in(nest, nest.head);
  name_values_in(nest, nest.body);
}

}  // namespace stencilbench::loops
