#include <map>
#include <string>
#include <vector>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// Says each statement once for each of several vectors. A CPU looks ahead too little to overlap whole long bodies.
class Interleaver {
 public:
  Interleaver(Nest& nest, const Loop& loop, int vectors) : nest_(nest), names_(vectors) {
    for (int vector = 1; vector < vectors; ++vector) names_[vector][loop.index->name] = loop.index + vector * loop.step;
  }

  Block interleaved(const Block& block) {
    Block result;
    for (const Statement& statement : block) {
      if (const auto* branch = statement.as<If>()) {
        result.emplace_back(If{for_any_vector(branch->condition)}, interleaved(statement.body));
        continue;
      }
      result.push_back(statement);
      for (std::size_t vector = 1; vector < names_.size(); ++vector) result.push_back(copy_for(vector, statement));
    }
    return result;
  }

 private:
  Value renamed(std::size_t vector, const Value& value) const {
    const auto found = names_[vector].find(value->name);
    if ((value->kind == Kind::variable || value->kind == Kind::index) && found != names_[vector].end())
      return found->second;
    return with_each_operand(value, [&](const Value& operand) { return renamed(vector, operand); });
  }

  Statement copy_for(std::size_t vector, Statement statement) {
    for (Value* value : statement.values()) *value = renamed(vector, *value);
    if (auto* let = statement.as<Let>()) {
      const Value own = nest_.fresh(let->variable->name + "_next", let->variable->type, let->variable->varies);
      let->variable = names_[vector][let->variable->name] = own;
    }
    return statement;
  }

  /// A branch only saves work, so a vector may take it without need.
  Value for_any_vector(const Value& condition) const {
    Value any = condition;
    for (std::size_t vector = 1; vector < names_.size(); ++vector) {
      const Value own = renamed(vector, condition);
      if (own->digest != condition->digest) any = operation(Kind::logical_or, any->type, {any, own});
    }
    return any;
  }

  Nest& nest_;
  /// For each vector, what stands for the variables of the first.
  std::vector<std::map<std::string, Value>> names_;
};

}  // namespace

void interleave_vectors(Nest& nest) {
  const int vectors = nest.schedule.vectors_per_turn;
  if (vectors == 1) return;
  replace_each(nest.body, [&](Statement statement) {
    const Loop* loop = statement.as<Loop>();
    if (loop == nullptr || !loop->resumes) return only(std::move(statement));
    Loop wide = *loop;
    wide.least_left = wide.step = vectors * loop->step;
    return Block{{wide, Interleaver(nest, *loop, vectors).interleaved(statement.body)}, statement};
  });
}

}  // namespace stencilbench::loops
