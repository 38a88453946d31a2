#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "optimizer/codegen/kernel_scope.hpp"
#include "optimizer/ir/scopes.hpp"

namespace stencilbench::codegen {

/// Writes the values of one map as C++; a back end adds its types and its reads of memory. What is hoisted goes to
/// `per_element` or to the top of the kernel; all else goes into the innermost loop, whose level variable is k.
class ExpressionWriter {
 public:
  ExpressionWriter(KernelScope& kernel, ElementKind kind) : kernel_(kernel), kind_(kind) {}
  virtual ~ExpressionWriter() = default;

  /// The lines before the level loop.
  Code per_element;
  /// Unlike the schedule's `hoist`, this leaves in its branch what only a branch needs.
  bool hoists_unconditional_values = false;
  /// Called at the start of each scope, with the loads that only it and those inside it make.
  std::function<void(const ir::Scopes& scopes, std::size_t scope, Code& code)> on_scope;

  struct Computed {
    std::string value;
    /// Empty if the assignment has none.
    std::string condition;
  };
  /// Writes every value of the body, and returns what each assignment stores. Both are vectors if there are lanes.
  std::vector<Computed> compute(const ir::Body& body, Code& code);

  /// Declares a variable for each step that a scan reads one level back, which then stands for that load.
  void carry_previous_level(const ir::Map& scan, Code& code);
  /// At the end of a level: updates the field's variable, if it has one.
  void carry_on(const std::string& field, const std::string& value, Code& code) const;

  /// From here on, the variable stands for the field's value at the map's own point.
  void stand_in_for(const std::string& field, const std::string& variable);

  /// An expression outside any body, such as a bound.
  std::string value(const ir::Expr& expr) { return text_of(expr).text; }
  /// "{begin, end}", for an sb::range.
  std::string range(const ir::Range& bounds);

 protected:
  enum Precedence : std::uint8_t { loosest, sum, product, tightest };
  struct Text {
    std::string text;
    Precedence precedence = tightest;

    std::string within(int context) const { return precedence < context ? "(" + text + ")" : text; }
  };

  virtual bool has_lanes() const { return false; }
  virtual bool is_vector(const ir::Expr& /*expr*/) const { return false; }
  virtual std::string type_name(ValueType type, bool vector) const = 0;
  /// For a variable that is given its value at once.
  virtual std::string constant_type(ValueType type, bool vector) const { return type_name(type, vector); }
  virtual Text spell_leaf(const ir::Expr& expr);
  virtual Text spell_operation(const ir::Expr& expr);
  /// Whether an int must be spread over the lanes before it meets a vector.
  virtual bool spreads_ints() const { return false; }
  virtual Text spell_load(const ir::Expr& load) = 0;
  virtual Text spell_neighbour(const ir::Expr& entry) = 0;

  Text text_of(const ir::Expr& expr);
  Text text_as(const ir::Expr& expr, bool vector);
  static ir::Expr existing(const ir::Expr& element);

 private:
  bool is_hoisted(const ir::Expr& expr) const {
    return kernel_.schedule().hoist && !expr->on_level && !expr->on_summed_level;
  }
  /// The condition of a select, in the form that its two sides take.
  std::string chooser(const ir::Expr& select, const std::string& condition) const;
  Text hoisted(const ir::Expr& expr);
  std::string define(const ir::Expr& expr, const Text& text, Code& code);
  void write_scope(const ir::Scopes& scopes, std::size_t scope, Code& code);
  std::string write_branch(const ir::Scopes& scopes, std::size_t scope, const std::string& test, const ir::Expr& result,
                           bool vector, Code& code);
  Text write_select(const ir::Scopes& scopes, const ir::Expr& select, Code& code);
  Text spell_select(const ir::Expr& select);
  Text spell(const ir::Expr& expr);

  KernelScope& kernel_;
  ElementKind kind_;
  std::map<ir::Expr, std::string> carried_;
  std::map<const ir::Node*, Text> in_loop_;
  std::map<ir::Expr, std::string> hoisted_;
  /// Above 0 while the operands of a hoisted value are written, which need no names of their own.
  int hoisting_ = 0;
};

/// "e2c_1" for E2C[e,1], and "" for anything but a neighbour.
std::string neighbour_name(const ir::Expr& index);
/// What follows the type in a scan's `for`, over the sb::range `levels`.
std::string scan_loop(const ir::Map& scan);

/// The statement that takes one more term into the result of a summed map.
std::string combining(const ir::Map& sum, const std::string& total, const std::string& term);

}  // namespace stencilbench::codegen
