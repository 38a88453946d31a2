#pragma once

#include "optimizer/language/stencil.hpp"
#include "optimizer/language/syntax.hpp"

namespace stencilbench::inline optimizer {

/// Any value as any type. An int is cut towards zero, a bool is 0 or 1, and a number is true unless it is 0.
ir::Expr converted(const ir::Expr& value, ValueType type);

/// Type-checks numbers, operators and functions and turns them into IR. What names mean is left to a subclass.
class ArithmeticLowering {
 public:
  explicit ArithmeticLowering(const Stencil& stencil) : source_(stencil.source), declared_(stencil) {}
  virtual ~ArithmeticLowering() = default;

  ir::Expr lower(const Syntax& syntax);
  /// An int or a constant takes the floating type that is wanted; any other mismatch is an error that names `what`.
  ir::Expr lower_as(const Syntax& syntax, ValueType type, std::string_view what);

 protected:
  /// For a name, a subscript, or a call of something other than a built-in function.
  virtual ir::Expr lower_reference(const Syntax& syntax) = 0;

  ir::Expr number_of(const Syntax& syntax, std::string_view user);
  /// Applies an operation to two values, first giving them one type.
  ir::Expr combine(ir::Op op, ir::Expr left, ir::Expr right, ir::Place place) const;
  /// Counts operations towards the limit of a file.
  void spend(std::size_t operations, ir::Place place);
  [[noreturn]] void unknown_function(const Syntax& call, std::vector<std::string> further_names) const;

  const Source& source_;

 private:
  void unify(ir::Expr& left, ir::Expr& right, ir::Place place) const;
  ir::Expr lower_number(const Syntax& syntax) const;
  ir::Expr lower_operation(const Syntax& syntax);
  ir::Expr lower_comparison(const Syntax& syntax);
  ir::Expr lower_floored_division(const Syntax& syntax);
  ir::Expr lower_power(const Syntax& syntax);
  ir::Expr lower_call(const Syntax& syntax);
  ir::Expr lower_function(const Syntax& syntax, std::size_t arity);
  ir::Expr lower_extremum(const Syntax& syntax);
  ir::Expr lower_test_of_number(const Syntax& syntax);
  ir::Expr lower_level_of_field(const Syntax& syntax) const;
  void expect_arguments(const Syntax& call, std::size_t count) const;

  const Stencil& declared_;
  int nesting_ = 0;
  std::size_t work_ = 0;
};

}  // namespace stencilbench::inline optimizer
