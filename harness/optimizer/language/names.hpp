#pragma once

#include <map>
#include <string>
#include <vector>

#include "optimizer/language/stencil.hpp"
#include "optimizer/language/syntax.hpp"

namespace stencilbench {

/// "c", "e" and "v" are the element indices.
std::optional<ElementKind> kind_of_index(std::string_view name);
/// The built-in scalar that "hs", "vertical_end", "nlev" and the like stand for, or null.
const char* builtin_named(std::string_view name);

struct Abbreviation {
  std::vector<Token> indices;
  Syntax body;
};

/// Everything that a stencil file has named so far.
class Names {
 public:
  explicit Names(const Stencil& stencil) : stencil_(stencil) {}

  /// Throws a UserError if the name is taken or reserved. One that takes no subscript cannot be an index name.
  void declare(const Token& name, bool subscripted);
  ir::Place place_of(const std::string& name) const { return places_.at(name); }
  std::vector<std::string> all() const;

  const Stencil& stencil() const { return stencil_; }
  std::map<std::string, Abbreviation> abbreviations;

 private:
  const Stencil& stencil_;
  std::map<std::string, ir::Place> places_;
};

}  // namespace stencilbench
