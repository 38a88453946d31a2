#pragma once

#include <string>
#include <vector>

#include "optimizer/language/tokens.hpp"

namespace stencilbench::inline optimizer {

/// An expression as it was written.
struct Syntax {
  enum class Kind : std::uint8_t {
    number,
    name,
    /// text[children]
    subscript,
    /// text(children)
    call,
    /// An operator with one or two children, or "if" with the condition, the value if true and the value if false.
    operation,
  };

  Kind kind = Kind::name;
  std::string text;
  ir::Place place;
  std::vector<Syntax> children;
  int depth = 1;
};

/// Words that cannot name anything.
bool is_keyword(std::string_view word);

Syntax parse_expression(TokenStream& tokens);

}  // namespace stencilbench::inline optimizer
