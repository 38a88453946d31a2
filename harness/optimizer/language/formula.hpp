#pragma once

#include <optional>
#include <vector>

#include "optimizer/language/syntax.hpp"

namespace stencilbench::inline optimizer {

/// An index on the left of a formula. A slot may name its table, as in "j:C2E".
struct IndexName {
  Token name;
  std::optional<Table> table;
};

/// A formula as it was written.
struct Formula {
  enum class Kind : std::uint8_t { abbreviation, step, write };

  Kind kind = Kind::step;
  Token name;
  std::vector<IndexName> indices;
  Syntax value;
  /// Only of a write.
  std::optional<Syntax> condition;
  /// These two only of the step of a scan.
  std::optional<Token> type;
  std::optional<Syntax> initial;

  /// "c,k", or "c,j:C2E".
  std::string index_list() const;
};

/// Reads a whole statement.
Formula parse_formula(TokenStream& tokens, bool in_scan);

}  // namespace stencilbench::inline optimizer
