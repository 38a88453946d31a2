#pragma once

#include <map>
#include <string>
#include <vector>

#include "optimizer/language/arithmetic_lowering.hpp"
#include "optimizer/language/writes.hpp"

namespace stencilbench::inline optimizer {

/// Turns the right-hand side of a formula into IR: checks indices against shapes, expands abbreviations and unrolls
/// neighbour reductions.
class FormulaLowering : public ArithmeticLowering {
 public:
  FormulaLowering(Names& names, Writes& writes) : ArithmeticLowering(names.stencil()), names_(names), writes_(writes) {}

  /// Sets the indices on the left of the formula that is lowered next, and the value of its slot.
  void enter(const std::vector<IndexName>& indices, int slot = 0);

  /// Declares the name of a step, and returns the shape that its indices give.
  Shape declare_step(const Formula& formula);
  void refuse_step_named_as_output(const Formula& formula) const;
  void define_abbreviation(const Formula& formula);
  /// Reads "[start, end)".
  ir::Range parse_range(TokenStream& tokens);
  /// Throws a UserError if a value reads a matrix, which only the term of a sum over levels may.
  void refuse_matrices(const std::vector<ir::Expr>& values) const;

  /// The scan being defined.
  struct Scan {
    struct Step {
      /// At level k, once it is defined.
      ir::Expr value;
      /// Before the first level, if it has one there.
      ir::Expr initial;
    };

    ir::Order order = ir::Order::parallel;
    ir::Range levels;
    std::map<std::string, Step> steps;
  };
  void set_scan(Scan scan);
  void define_initial_value(const Formula& step);
  /// Returns the double that the scan stores.
  ir::Expr define_step_of_scan(const Formula& step);

  /// Each reduction over levels becomes a step of its own, which the formula then reads. The caller takes them from
  /// here.
  struct LevelSum {
    Argument step;
    ir::Expr term;
    ir::Op combination;
  };
  std::vector<LevelSum> level_sums;

 private:
  /// What an index stands for. `reduction` counts the enclosing reductions up to the last that it depends on.
  struct Index {
    enum class Kind : std::uint8_t { element, slot, level };

    Kind kind = Kind::level;
    ir::Expr value;
    ElementKind elements = ElementKind::cell;
    std::size_t reduction = 0;
  };

  /// The term of a reduction that is being lowered.
  struct Term {
    std::optional<Table> table;
    /// The table entries indexed with the reduction's slot, and those that sparse fields imply.
    std::vector<ir::Expr> entries;
    std::vector<ir::Expr> implied_entries;
  };

  static Index::Kind kind_of_parameter(const std::string& name);

  ir::Expr lower_reference(const Syntax& syntax) override;
  ir::Expr lower_name(const Syntax& syntax);
  ir::Expr lower_reduction(const Syntax& syntax, ir::Op op, const std::string& slot_name);
  ir::Expr lower_level_sum(const Syntax& syntax, ir::Op op, const std::string& index);
  ir::Expr lower_matrix_load(const Syntax& syntax, const Argument& matrix);
  ir::Expr lower_load(const Syntax& syntax, const Argument& field);
  ir::Expr lower_slot_step(const Syntax& syntax, const SlotStep& step);
  /// A load of the point that the subscript names.
  ir::Expr lower_point(const Syntax& syntax, const Shape& shape, ValueType type);
  /// The value of a scalar or a load, in the type that its declaration gives.
  ir::Expr as_declared(const ir::Expr& held) const;
  ir::Expr read_in_scan(const Syntax& syntax, const ir::Expr& read) const;
  ir::Expr expand(const Syntax& syntax, const Abbreviation& abbreviation);

  Index bind(const Syntax& argument, const IndexName& parameter, const std::string& user);
  Index element_index(const Syntax& syntax, ElementKind wanted, const std::string& user);
  Index slot_index(const Syntax& syntax);
  Index table_entry(const Syntax& syntax, Table table);
  int use_slot(const Syntax& syntax, Table table, const Index& row, const Index& slot, bool implied);
  void expect_indices(const Syntax& syntax, std::size_t count, const std::string& shape) const;
  [[noreturn]] void unknown_name(const Syntax& syntax) const;

  Names& names_;
  Writes& writes_;
  Scan scan_;
  /// Of the formula or abbreviation that is being lowered.
  int phase_ = 0;
  std::map<std::string, Index> indices_;
  std::vector<Term> terms_;
  ElementKind kind_ = ElementKind::cell;
  bool in_level_sum_ = false;
  int level_sum_count_ = 0;
  /// Each is shared among its uses, so that a long chain of abbreviations is expanded once.
  std::map<Digest, ir::Expr> expansions_;
  /// Some of them read a sum over levels, which belongs to one formula.
  bool expansions_have_sums_ = false;
};

}  // namespace stencilbench::inline optimizer
