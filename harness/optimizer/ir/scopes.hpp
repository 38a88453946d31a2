#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// Places each node of a body in the innermost branch that holds all its uses. Scope 0 is the body itself. `Handle`
/// points to a node with `operands`.
template <class Handle>
class Scopes {
 public:
  struct Result {
    /// May be null.
    Handle condition;
    Handle value;
    bool opens_branch = false;
  };

  /// `opens(node, operand)` says which operands lie in a branch of their own.
  template <class Opens>
  Scopes(const std::vector<Result>& results, Opens opens) {
    for (const Result& result : results) {
      if (result.condition) list(result.condition);
      list(result.value);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].condition) use(results[i].condition, 0);
      use(results[i].value, results[i].opens_branch ? open_branch(nullptr, i, 0) : 0);
    }
    // Users come first, so a node's scope is final when it is reached.
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      const std::size_t scope = scope_of(*node);
      for (std::size_t i = 0; i < (*node)->operands.size(); ++i)
        use((*node)[i], opens(*node, i) ? open_branch(&**node, i, scope) : scope);
    }
  }

  /// Operands before their users.
  const std::vector<Handle>& nodes() const { return nodes_; }
  std::size_t count() const { return parents_.size(); }
  /// 0 for a node that the body does not have.
  std::size_t scope_of(const Handle& node) const {
    const auto found = placements_.find(&*node);
    return found == placements_.end() ? 0 : found->second.scope;
  }
  int uses_of(const Handle& node) const { return placements_.at(&*node).uses; }
  std::size_t parent_of(std::size_t scope) const { return parents_[scope]; }
  std::size_t common_scope(std::size_t a, std::size_t b) const {
    // A scope is always numbered after its parent.
    while (a != b) {
      std::size_t& inner = a > b ? a : b;
      inner = parents_[inner];
    }
    return a;
  }

  std::optional<std::size_t> branch_of(const Handle& select, std::size_t operand) const {
    return find_branch(&*select, operand);
  }
  std::optional<std::size_t> branch_of(std::size_t result) const { return find_branch(nullptr, result); }

 private:
  struct Placement {
    std::size_t scope = 0;
    int uses = 0;
  };

  void list(const Handle& node) {
    if (!placements_.try_emplace(&*node).second) return;
    for (const Handle& operand : node->operands) list(operand);
    nodes_.push_back(node);
  }
  std::optional<std::size_t> find_branch(const void* owner, std::size_t index) const {
    const auto found = branches_.find({owner, index});
    return found == branches_.end() ? std::nullopt : std::optional(found->second);
  }
  std::size_t open_branch(const void* owner, std::size_t index, std::size_t parent) {
    parents_.push_back(parent);
    return branches_[{owner, index}] = parents_.size() - 1;
  }
  void use(const Handle& node, std::size_t scope) {
    Placement& placement = placements_.at(&*node);
    placement.scope = placement.uses++ == 0 ? scope : common_scope(placement.scope, scope);
  }

  std::vector<Handle> nodes_;
  std::vector<std::size_t> parents_ = {0};
  std::unordered_map<const void*, Placement> placements_;
  std::map<std::pair<const void*, std::size_t>, std::size_t> branches_;
};

/// Which sides of selects, and which conditional assignments, open a scope.
enum class Branches : std::uint8_t { lazy, all };

inline Scopes<Expr> scopes_of(const Body& body, Branches branches) {
  const bool all = branches == Branches::all;
  std::vector<Scopes<Expr>::Result> results;
  for (const Assignment& store : body)
    results.push_back({store.condition, store.value, all ? !is_true(store.condition) : store.lazy});
  return {results,
          [all](const Expr& node, std::size_t i) { return all ? node->op == Op::select && i > 0 : node->is_lazy(i); }};
}

}  // namespace stencilbench::ir
