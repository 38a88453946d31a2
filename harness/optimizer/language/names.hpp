#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "optimizer/language/formula.hpp"
#include "optimizer/language/stencil.hpp"

namespace stencilbench::inline optimizer {

/// "c", "e" and "v" are the element indices.
std::optional<ElementKind> kind_of_index(std::string_view name);
/// The built-in scalar that "hs", "vertical_end", "nlev" and the like stand for, or null.
const char* builtin_named(std::string_view name);
/// True for "horizontal_start" and the other three, by their long names.
bool is_builtin_bound(std::string_view name);

struct Abbreviation {
  std::vector<IndexName> indices;
  Syntax body;
  /// The number of `then` lines above it, which decides what it sees of the outputs.
  int phase = 0;
};

/// A step with a slot is one plain step for each slot.
struct SlotStep {
  Shape shape;
  std::vector<std::string> steps;
};

/// Everything that a stencil file has named so far.
class Names {
 public:
  Names(const Stencil& stencil, const TokenStream& tokens) : stencil_(stencil), words_(tokens.words()) {}

  /// Throws a UserError if the name is taken or reserved. One that takes no subscript cannot be an index name.
  void declare(const Token& name, bool subscripted);
  /// Makes one of the four bounds an ordinary scalar.
  void declare_bound(const Token& name);
  /// A name like `wanted` that the file does not use, for a step that it does not name.
  std::string declare_generated(std::string wanted, ir::Place place);
  bool is_declared(const std::string& name) const { return places_.contains(name); }
  ir::Place place_of(const std::string& name) const;
  std::vector<std::string> all() const;

  /// Notes that the file relies on hs, he, vs and ve. Throws a UserError if it has declared one of them itself.
  void use_builtin_domain(ir::Place place);
  bool uses_builtin_domain() const { return uses_builtin_domain_; }

  /// The type that a word such as "float", or a name declared with `type`, stands for.
  std::optional<ValueType> type_named(const std::string& word) const;

  const Stencil& stencil() const { return stencil_; }
  std::map<std::string, Abbreviation> abbreviations;
  std::map<std::string, SlotStep> slot_steps;
  /// The declared type of the scalars and the steps of scans that the program holds as doubles. A float step
  /// is among them, but is held as it is.
  std::map<std::string, ValueType> held_as_double;

 private:
  void add(const Token& name);
  void check_count(ir::Place place) const;

  const Stencil& stencil_;
  std::set<std::string> words_;
  std::map<std::string, ir::Place> places_;
  std::map<std::string, ir::Place> generated_;
  std::string own_bound_;
  bool uses_builtin_domain_ = false;
};

}  // namespace stencilbench::inline optimizer
