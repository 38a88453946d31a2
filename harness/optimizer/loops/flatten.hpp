#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "optimizer/loops/nest.hpp"

namespace stencilbench::loops {

/// Replaces each formula by the operations that compute it for one point. A device adds how it reaches memory.
class Flattener {
 public:
  explicit Flattener(Nest& nest) : nest_(nest) {}
  virtual ~Flattener() = default;

  void run() { flatten(nest_.body); }

 protected:
  /// The read that a load stands for. The target of a store is known to lie within its array.
  virtual Value place_of(const ir::Expr& load, bool is_target) = 0;
  virtual Value column_of(const ir::Expr& load);
  /// The first operand of a sum, difference, product or negation of ints, made as wide as the result may need.
  virtual Value wide_enough(const ir::Expr& result, const Value& first) const = 0;

  Value value_of(const ir::Expr& expr);
  /// Element 0 stands in for a missing neighbour. Its values are read, but never selected.
  Value existing(const ir::Expr& element);

  Nest& nest_;
  /// Of the Region that is being flattened.
  const ir::Map* map_ = nullptr;

 private:
  void flatten(Block& block);
  void flatten_values(Statement& statement);
  Value flattened(const Value& value);
  Value translated(const ir::Expr& expr);
  Value leaf(const ir::Expr& expr);
  Value arithmetic(const ir::Expr& expr);

  std::map<ir::Expr, Value> known_;
  /// Within one statement. It holds the formula too, so that its address is not reused.
  std::unordered_map<const ir::Node*, std::pair<ir::Expr, Value>> done_;
  std::map<ir::Expr, Value> rows_;
};

/// "e2c_1" for E2C[e,1], and "" for the element itself.
std::string neighbour_name(const ir::Expr& element);

}  // namespace stencilbench::loops
