#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mesh/shape.hpp"
#include "support/hash.hpp"

namespace stencilbench::ir {

enum class Op : std::uint8_t {
  constant,
  /// A value known at run time, by name.
  scalar,
  /// A value that the variant fixes, by name.
  switch_value,
  /// The indices of the point that the map is at.
  element,
  level,
  /// The level that a sum over levels is at.
  summed_level,
  /// table[operand, slot], which may be the skip value.
  neighbour,
  /// name[first operand, slot, second operand]. An index that the field lacks is the constant 0. Of a matrix, the first
  /// operand is the row.
  load,
  /// Converts any number to the node's floating type.
  to_real,
  negate,
  abs,
  sqrt,
  /// A function of the C library, by name, of one or two operands.
  math,
  add,
  subtract,
  multiply,
  /// Of ints, it has a value only where rounding down and cutting towards zero give the same.
  divide,
  min,
  max,
  less,
  less_equal,
  equal,
  not_equal,
  logical_not,
  logical_and,
  logical_or,
  /// The second operand where the first holds, else the third. Only the side selected needs a value.
  select,
  /// Converts any number to int or int64, cutting towards zero. It has no value unless the result fits that type.
  to_int,
  // New operations go last: digests include these numbers, and so decide the order of some generated lines.
};

/// Whether the operation computes its value from those of its operands alone.
bool is_arithmetic(Op op);
bool is_comparison(Op op);

/// A place in a stencil file, counted from 1.
struct Place {
  int line = 0;
  int column = 0;
};

struct Node;

/// An immutable, typed expression whose nodes may be shared. Equality is structural.
class Expr {
 public:
  Expr() = default;
  /// Takes the node as it is. The functions below also simplify.
  explicit Expr(Node node);

  const Node* operator->() const { return node_.get(); }
  const Node& operator*() const { return *node_; }
  explicit operator bool() const { return node_ != nullptr; }
  const Expr& operator[](std::size_t operand) const;
  bool operator==(const Expr& other) const;
  bool operator<(const Expr& other) const;

 private:
  std::shared_ptr<const Node> node_;
};

struct Node {
  Op op = Op::constant;
  ValueType type = ValueType::real;
  std::vector<Expr> operands;
  /// Of a constant. Every int and bool is exact as a double; int64() makes larger ones from parts.
  double value = 0;
  std::string name;
  Table table = Table::C2E;
  int slot = 0;
  /// For a select: a bit for each operand that is computed only where some lane needs it.
  unsigned lazy_operands = 0;

  // These two do not take part in equality.
  /// The step or abbreviation that this value came from, so that generated code can keep its name.
  std::string label;
  Place place;

  // Derived from the members above.
  Digest digest;
  int depth = 1;
  bool on_element = false;
  bool on_level = false;
  bool on_summed_level = false;
  /// Depends on a field or a neighbour table.
  bool on_data = false;
  /// The field_bit() of every load below, so that a search for one field can pass over most values.
  std::uint64_t field_bits = 0;

  bool invariant() const { return !on_element && !on_level && !on_summed_level && !on_data; }
  bool is_lazy(std::size_t operand) const { return (lazy_operands >> operand & 1U) != 0; }
};

/// One bit, which other fields may have too.
std::uint64_t field_bit(const std::string& field);

/// The node, or something simpler with the same value wherever the node has one. Folds constants and settled
/// conditions, and keeps int sums in the form base + constant. It never reorders real arithmetic.
Expr simplified(Node node);

Expr constant(ValueType type, double value);
inline Expr real(double value) { return constant(ValueType::real, value); }
inline Expr integer(std::int64_t value) { return constant(ValueType::integer, static_cast<double>(value)); }
inline Expr boolean(bool value) { return constant(ValueType::boolean, value ? 1 : 0); }
Expr int64(std::int64_t value);
Expr scalar(const std::string& name, ValueType type = ValueType::integer);
Expr switch_value(const std::string& name, ValueType type);
Expr element();
Expr level();
Expr summed_level();
Expr neighbour(Table table, const Expr& row, int slot);
Expr load(const std::string& field, ValueType type, const Expr& at_element, int slot, const Expr& at_level,
          Place place = {});
Expr math(const std::string& function, std::vector<Expr> operands);
/// Any arithmetic operation but math. The operands must already have fitting types.
Expr make(Op op, std::vector<Expr> operands);
/// To any type but bool. Any operation on a narrow type rounds its result to that type.
Expr cast(ValueType type, const Expr& number);
Expr plus(const Expr& index, std::int64_t offset);
Expr with_operands(const Expr& expr, std::vector<Expr> operands);
Expr labelled(const Expr& expr, const std::string& label);
/// Gives an operation on ints, which may have no value, its place in the file unless it has one.
Expr placed(const Expr& expr, Place place);

inline bool is_constant(const Expr& expr, double value) { return expr->op == Op::constant && expr->value == value; }
inline bool is_true(const Expr& expr) { return is_constant(expr, 1); }
inline bool is_false(const Expr& expr) { return is_constant(expr, 0); }

/// An int expression as base + offset. A constant has no base.
struct Shifted {
  Expr base;
  std::int64_t offset = 0;
};
Shifted split_offset(const Expr& expr);

/// The constant c if a load reads level k + c.
std::optional<std::int64_t> level_shift(const Expr& load);
/// True if a load reads the column of the element that the map is at.
inline bool in_own_column(const Expr& load) { return load[0]->op == Op::element; }
/// True if a load reads exactly the point that the map is at, by the indices that its field has.
bool at_own_point(const Expr& load, const Shape& shape);

}  // namespace stencilbench::ir
