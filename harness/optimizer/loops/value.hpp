#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "optimizer/ir/program.hpp"

// The operands of statements. A value starts as a formula of the program, and ends as what one line of code can say.
namespace stencilbench::loops {

enum class Form : std::uint8_t {
  number,
  /// A number that counts elements or levels, and has 32 bits on a GPU.
  index,
  /// Counts a GPU's blocks, and has no sign.
  block,
  pointer,
  /// [begin, end).
  range,
  /// Of a type that the prelude defines.
  object,
};

struct Type {
  /// For a pointer, of what it points to.
  ValueType of = ValueType::integer;
  Form form = Form::number;
  bool is_vector = false;
};

inline constexpr Type index_type{.form = Form::index};
inline constexpr Type block_type{.form = Form::block};
inline constexpr Type range_type{.form = Form::range};
inline constexpr Type object_type{.form = Form::object};

/// How far a value may be moved out of its loops: to the top of the kernel, to that of its element, or not at all.
enum class Varies : std::uint8_t { never, with_element, always };

enum class Kind : std::uint8_t {
  // These two last until addresses are flattened.
  /// An expression of the program, at the point that the loops have reached.
  formula,
  /// The address of level 0 in the column that the formula, a load, reads.
  column,

  constant,
  /// Text that the prelude or the device defines. It may mention the variables that are its operands.
  symbol,
  variable,
  /// The element or a level of the point. In a vector loop the variable of this name holds that of the first lane.
  index,
  /// Of a function of the prelude, by name.
  call,
  /// Calls the first operand with the others.
  invoke,
  member,
  convert,
  /// The first operand, a pointer, at the second.
  read,
  range,
  negate,
  logical_not,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  less,
  less_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  select,
};

struct Term;

/// Immutable, with nodes that may be shared. It may be null.
class Value {
 public:
  Value() = default;
  explicit Value(Term term);
  /// Implicit, so that `column + 1` reads as it does in the code.
  Value(std::int64_t number);

  const Term* operator->() const { return term_.get(); }
  const Term& operator*() const { return *term_; }
  explicit operator bool() const { return term_ != nullptr; }
  const Value& operator[](std::size_t operand) const;

 private:
  std::shared_ptr<const Term> term_;
};

struct Term {
  Kind kind = Kind::constant;
  Type type;
  std::vector<Value> operands;
  std::string name;
  double number = 0;
  ir::Expr formula;
  /// The template arguments of a call.
  std::vector<int> parameters;
  /// For a select: a bit for each operand that is computed only where some lane needs it.
  unsigned lazy_operands = 0;
  /// At least as much as any operand.
  Varies varies = Varies::never;

  /// What a variable that holds it is called.
  std::string hint;
  /// It gets a variable even if it is short and used once.
  bool wants_name = false;

  // Derived from the members above.
  /// Equal for equal values, whatever their hints.
  Digest digest;
  /// About as many characters as its text has.
  std::size_t width = 0;

  bool is_lazy(std::size_t operand) const { return (lazy_operands >> operand & 1U) != 0; }
  bool is_number() const { return type.form == Form::number || type.form == Form::index; }
  bool is_too_long_for_a_line() const { return type.form == Form::number && width > 60; }
};

Value formula(const ir::Expr& expr);
Value column(const std::string& field, const ir::Expr& element = ir::element(), int slot = 0);
Value symbol(std::string text, Type type, std::vector<Value> mentioned = {});
Value variable(std::string name, Type type, Varies varies);
Value call(std::string function, Type type, std::vector<Value> operands, std::vector<int> parameters = {});
Value invoke(Type type, const Value& function, std::vector<Value> operands);
Value member(const Value& object, std::string name, Type type);
Value convert(Type type, const Value& number);
Value read(const Value& pointer, const Value& index);
Value operation(Kind kind, Type type, std::vector<Value> operands);

Value range(const Value& begin, const Value& end);
Value range(const ir::Range& bounds);
Value begin_of(const Value& range);
Value end_of(const Value& range);

// Arithmetic on indices and pointers. It folds constants, and leaves out what changes nothing.
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator%(const Value& a, const Value& b);
Value least(const Value& a, const Value& b);
Value less(const Value& a, const Value& b);
/// Either may be null, which always holds.
Value both(const Value& a, const Value& b);

Value with_operands(const Value& value, std::vector<Value> operands);
template <class Change>
Value with_each_operand(const Value& value, Change change) {
  std::vector<Value> operands;
  operands.reserve(value->operands.size());
  for (const Value& operand : value->operands) operands.push_back(change(operand));
  return with_operands(value, std::move(operands));
}
Value hinted(const Value& value, std::string hint, bool wants_name);
/// The same, but never moved: it has an effect, or is a place to store to.
Value pinned(const Value& value);

inline bool is_constant(const Value& value, double number) {
  return value->kind == Kind::constant && value->number == number;
}
/// index, or index + constant.
bool is_shifted_index(const Value& value);

// Names that every kernel keeps free.
inline Value level_variable() { return variable("k", index_type, Varies::always); }
inline Value summed_level_variable() { return variable("m", index_type, Varies::always); }
/// Those of a CPU's vector.
inline Value lanes() { return symbol("sb::lanes", index_type); }

}  // namespace stencilbench::loops
