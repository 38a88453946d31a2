#pragma once

#include <map>
#include <string>
#include <vector>

#include "optimizer/language/arithmetic_lowering.hpp"
#include "optimizer/language/names.hpp"

namespace stencilbench {

/// Turns the right-hand side of a formula into IR: checks indices against shapes, expands abbreviations and unrolls
/// neighbour reductions.
class FormulaLowering : public ArithmeticLowering {
 public:
  explicit FormulaLowering(const Names& names) : ArithmeticLowering(names.stencil().source), names_(names) {}

  /// Sets the indices on the left of the formula that is lowered next.
  void enter(const std::vector<Token>& indices);

  /// The scan being defined: its steps, and the value at level k of those defined so far.
  struct Scan {
    ir::Order order = ir::Order::parallel;
    std::map<std::string, ir::Expr> steps;
  };
  Scan scan;

  /// Each sum over levels becomes a step of its own, which the formula then reads. The caller takes them from here.
  struct LevelSum {
    Argument step;
    ir::Expr term;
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
  ir::Expr lower_name(const Syntax& syntax) const;
  ir::Expr lower_reduction(const Syntax& syntax, ir::Op op, const std::string& slot_name);
  ir::Expr lower_level_sum(const Syntax& syntax, const std::string& index);
  ir::Expr lower_matrix_load(const Syntax& syntax, const Argument& matrix);
  ir::Expr lower_load(const Syntax& syntax, const Argument& field);
  ir::Expr read_in_scan(const Syntax& syntax, const ir::Expr& read) const;
  ir::Expr expand(const Syntax& syntax, const Abbreviation& abbreviation);

  Index element_index(const Syntax& syntax, ElementKind wanted, const std::string& user);
  Index slot_index(const Syntax& syntax);
  Index table_entry(const Syntax& syntax, Table table);
  int use_slot(const Syntax& syntax, Table table, const Index& row, const Index& slot, bool implied);
  void expect_indices(const Syntax& syntax, std::size_t count, const std::string& shape) const;
  [[noreturn]] void unknown_name(const Syntax& syntax) const;

  const Names& names_;
  std::map<std::string, Index> indices_;
  std::vector<Term> terms_;
  ElementKind kind_ = ElementKind::cell;
  bool in_level_sum_ = false;
  int level_sum_count_ = 0;
  /// Expansions outside reductions, so that each is shared among its uses in one formula.
  std::map<Digest, ir::Expr> expansions_;
};

}  // namespace stencilbench
