#pragma once

#include "optimizer/language/arithmetic_lowering.hpp"
#include "optimizer/language/stencil.hpp"

namespace stencilbench::inline optimizer {

/// Turns the expressions that describe a stencil's inputs into IR.
class SetupLowering : public ArithmeticLowering {
 public:
  explicit SetupLowering(Stencil& stencil) : ArithmeticLowering(stencil), stencil_(stencil) {}

  /// A number for an int may have a fraction, which is rounded down when it is evaluated.
  ir::Expr parse_value(TokenStream& tokens, ValueType type, bool may_name_level = false);

 private:
  ir::Expr lower_reference(const Syntax& syntax) override;
  ir::Expr lower_zone(const Syntax& call);

  Stencil& stencil_;
  bool may_name_level_ = false;
};

/// Reads what follows the names in the declaration of a field: `valid`, `test`, `model` and `tolerance`.
FieldSetup parse_field_setup(TokenStream& tokens, SetupLowering& lowering, const Argument& field);

}  // namespace stencilbench::inline optimizer
