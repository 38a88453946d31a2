#pragma once

#include "optimizer/language/arithmetic_lowering.hpp"
#include "optimizer/language/stencil.hpp"

namespace stencilbench {

/// Turns the expressions that describe a stencil's inputs into IR.
class SetupLowering : public ArithmeticLowering {
 public:
  explicit SetupLowering(const Stencil& stencil) : ArithmeticLowering(stencil.source), stencil_(stencil) {}

  /// A number for an int may have a fraction, which is rounded down when it is evaluated.
  ir::Expr value_of(const Syntax& syntax, ValueType type, bool may_name_level = false);

 private:
  ir::Expr lower_reference(const Syntax& syntax) override;

  const Stencil& stencil_;
  bool may_name_level_ = false;
};

}  // namespace stencilbench
