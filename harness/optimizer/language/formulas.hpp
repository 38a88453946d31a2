#pragma once

#include "optimizer/language/names.hpp"
#include "optimizer/language/tokens.hpp"
#include "optimizer/language/writes.hpp"

namespace stencilbench::inline optimizer {

/// Reads the abbreviations, steps, scans and writes, from the started statement to the end of the file, into the
/// stencil's program: one map for each step and scan over everything that could be read, then one for each output.
/// Returns whether the file has a `then`.
bool parse_formulas(TokenStream& tokens, Stencil& stencil, Names& names, ProgramForm form);

}  // namespace stencilbench::inline optimizer
