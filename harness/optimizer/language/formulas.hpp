#pragma once

#include "optimizer/language/names.hpp"
#include "optimizer/language/tokens.hpp"

namespace stencilbench::inline optimizer {

/// Reads the abbreviations, steps, scans and writes, from the started statement to the end of the file, into the
/// stencil's program: one map for each step and scan over everything that could be read, then one for each output.
void parse_formulas(TokenStream& tokens, Stencil& stencil, Names& names);

}  // namespace stencilbench::inline optimizer
