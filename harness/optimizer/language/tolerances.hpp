#pragma once

#include "optimizer/language/stencil.hpp"

namespace stencilbench::inline optimizer {

/// Gives each output without a tolerance of its own that of the narrowest type to which anything in it is rounded.
void derive_tolerances(Stencil& stencil);

}  // namespace stencilbench::inline optimizer
