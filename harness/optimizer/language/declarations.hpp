#pragma once

#include "optimizer/language/names.hpp"
#include "optimizer/language/tokens.hpp"

namespace stencilbench::inline optimizer {

/// Reads the head of a stencil file: name, domain, fields, scalars, switches, variants and properties.
/// Returns true with the first formula's statement started, or false at the end of the file.
bool parse_declarations(TokenStream& tokens, Stencil& stencil, Names& names);

bool at_declaration(const TokenStream& tokens);

/// Throws a UserError for a statement that starts with `word` and is neither a declaration nor a formula.
[[noreturn]] void reject_statement(const TokenStream& tokens, const Token& word);

}  // namespace stencilbench::inline optimizer
