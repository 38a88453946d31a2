#include "optimizer/ir/scopes.hpp"

#include <algorithm>

namespace stencilbench::ir {

Scopes::Scopes(const Body& body, Branches branches) : nodes_(all_nodes(roots_of(body))) {
  const bool all = branches == Branches::all;
  for (std::size_t i = 0; i < body.size(); ++i) {
    use(body[i].condition, 0);
    use(body[i].value, (all ? !is_true(body[i].condition) : body[i].lazy) ? open_branch(nullptr, i, 0) : 0);
  }
  // Users come first, so a node's scope is final when it is reached.
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    const std::size_t scope = scope_of(*node);
    for (std::size_t i = 0; i < (*node)->operands.size(); ++i) {
      const bool opens = all ? (*node)->op == Op::select && i > 0 : (*node)->is_lazy(i);
      use((*node)[i], opens ? open_branch(&**node, i, scope) : scope);
    }
  }
}

std::size_t Scopes::common_scope(std::size_t a, std::size_t b) const {
  // A scope is always numbered after its parent.
  while (a != b) {
    std::size_t& inner = a > b ? a : b;
    inner = parents_[inner];
  }
  return a;
}

std::optional<std::size_t> Scopes::find_branch(const Node* owner, std::size_t index) const {
  const auto found = branches_.find({owner, index});
  return found == branches_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t Scopes::open_branch(const Node* owner, std::size_t index, std::size_t parent) {
  parents_.push_back(parent);
  return branches_[{owner, index}] = parents_.size() - 1;
}

void Scopes::use(const Expr& node, std::size_t scope) {
  Placement& placement = placements_[&*node];
  placement.scope = placement.uses++ == 0 ? scope : common_scope(placement.scope, scope);
}

}  // namespace stencilbench::ir
