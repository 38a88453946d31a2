#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "optimizer/codegen/kernel_frame.hpp"
#include "optimizer/ir/scopes.hpp"

namespace stencilbench::codegen {

/// The index that runs along the lanes of a vector.
enum class LaneAxis : std::uint8_t { none, levels, elements };

/// Writes the values of one map as C++. With hoisting, what does not depend on the level goes to `per_element` or to
/// the top of the kernel; all else goes into the innermost loop, whose level variable is k.
class ValueWriter {
 public:
  ValueWriter(KernelFrame& frame, const ir::Map& map, LaneAxis axis) : frame_(frame), map_(map), axis_(axis) {}

  /// The lines before the level loop.
  Code per_element;
  /// Loads that a variable of the caller holds, as a scan's previous level.
  std::map<ir::Expr, std::string> carried;
  /// The buffers that hold the own columns of some fields, a vector for each level.
  std::map<std::string, std::string> transposed;
  /// Called at the start of each scope, with the loads that only it and those inside it make.
  std::function<void(const ir::Scopes& scopes, std::size_t scope, Code& code)> on_scope;

  struct Computed {
    std::string value;
    /// Empty if the assignment has none.
    std::string condition;
  };
  /// Writes every value of the body, and returns what each assignment stores. Both are vectors if there are lanes.
  std::vector<Computed> compute(const ir::Body& body, Code& code);

  /// An expression outside any body, such as a bound.
  std::string value(const ir::Expr& expr) { return text_of(expr).text; }
  /// "{begin, end}", for an sb::range.
  std::string range(const ir::Range& bounds);
  /// A pointer to level 0 of a column; with lanes across elements, the offsets of those columns.
  std::string column(const std::string& field, const ir::Expr& element, int slot);
  std::string type_of(ValueType type) const { return type_name(type, axis_ != LaneAxis::none); }

 private:
  enum Precedence : std::uint8_t { loosest, sum, product, tightest };
  struct Text {
    std::string text;
    Precedence precedence = tightest;

    std::string within(int context) const { return precedence < context ? "(" + text + ")" : text; }
  };

  static std::string type_name(ValueType type, bool vector);
  bool is_vector(const ir::Expr& expr) const;
  bool is_hoisted(const ir::Expr& expr) const { return frame_.program().schedule.hoist && !expr->on_level; }

  Text text_of(const ir::Expr& expr);
  Text text_as(const ir::Expr& expr, bool vector);
  Text hoisted(const ir::Expr& expr);
  std::string define(const ir::Expr& expr, const Text& text, Code& code);
  void write_scope(const ir::Scopes& scopes, std::size_t scope, Code& code);
  std::string write_branch(const ir::Scopes& scopes, std::size_t scope, const std::string& test, const ir::Expr& result,
                           bool vector, Code& code);
  Text write_select(const ir::Scopes& scopes, const ir::Expr& select, Code& code);

  Text spell(const ir::Expr& expr);
  Text spell_leaf(const ir::Expr& expr);
  Text spell_operation(const ir::Expr& expr);
  Text spell_load(const ir::Expr& load);
  Text spell_neighbour(const ir::Expr& entry);
  static ir::Expr existing(const ir::Expr& element);
  /// Which column of the field's memory holds an element.
  std::string position_of(const std::string& field, const ir::Expr& element);
  ir::Expr readable_level(const ir::Expr& load) const;

  KernelFrame& frame_;
  const ir::Map& map_;
  LaneAxis axis_;
  std::map<const ir::Node*, Text> in_loop_;
  std::map<ir::Expr, std::string> hoisted_;
  std::map<std::tuple<std::string, ir::Expr, int>, std::string> columns_;
  /// Above 0 while the operands of a hoisted value are written, which need no names of their own.
  int hoisting_ = 0;
};

}  // namespace stencilbench::codegen
