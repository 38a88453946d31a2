#pragma once

#include <map>
#include <optional>
#include <vector>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// Places each node of a body in the innermost branch that holds all its uses. Scope 0 is the body itself.
class Scopes {
 public:
  /// Which sides of selects, and which conditional assignments, open a scope.
  enum class Branches : std::uint8_t { lazy, all };

  Scopes(const Body& body, Branches branches);

  /// Operands before their users.
  const std::vector<Expr>& nodes() const { return nodes_; }
  std::size_t count() const { return parents_.size(); }
  std::size_t scope_of(const Expr& node) const { return placements_.at(&*node).scope; }
  int uses_of(const Expr& node) const { return placements_.at(&*node).uses; }
  std::size_t parent_of(std::size_t scope) const { return parents_[scope]; }
  std::size_t common_scope(std::size_t a, std::size_t b) const;

  std::optional<std::size_t> branch_of(const Expr& select, std::size_t operand) const {
    return find_branch(&*select, operand);
  }
  std::optional<std::size_t> branch_of(std::size_t assignment) const { return find_branch(nullptr, assignment); }

 private:
  struct Placement {
    std::size_t scope = 0;
    int uses = 0;
  };

  std::optional<std::size_t> find_branch(const Node* owner, std::size_t index) const;
  std::size_t open_branch(const Node* owner, std::size_t index, std::size_t parent);
  void use(const Expr& node, std::size_t scope);

  std::vector<Expr> nodes_;
  std::vector<std::size_t> parents_ = {0};
  std::map<const Node*, Placement> placements_;
  std::map<std::pair<const Node*, std::size_t>, std::size_t> branches_;
};

}  // namespace stencilbench::ir
