#pragma once

#include "optimizer/language/formula_lowering.hpp"

namespace stencilbench::inline optimizer {

/// Reads a scan, from its keyword to its closing brace, and appends its map to the program.
void parse_scan(TokenStream& tokens, ir::Program& program, Names& names, FormulaLowering& lowering);

}  // namespace stencilbench::inline optimizer
