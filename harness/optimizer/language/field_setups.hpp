#pragma once

#include "optimizer/language/setup_lowering.hpp"

namespace stencilbench::inline optimizer {

/// Reads what follows the names in the declaration of a field: `valid`, `test`, `model` and `tolerance`.
FieldSetup parse_field_setup(TokenStream& tokens, SetupLowering& lowering, const Argument& field);

}  // namespace stencilbench::inline optimizer
