#include "optimizer/language/names.hpp"

#include <algorithm>

namespace stencilbench::inline optimizer {

std::optional<ElementKind> kind_of_index(std::string_view name) {
  for (const ElementKind kind : all_element_kinds) {
    if (name == name_of(kind).substr(0, 1)) return kind;
  }
  return std::nullopt;
}

const char* builtin_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> short_names = {"hs", "he", "vs", "ve"};
  for (std::size_t i = 0; i < builtin::bounds.size(); ++i) {
    if (name == short_names[i] || name == builtin::bounds[i]) return builtin::bounds[i];
  }
  const auto* size = std::find(builtin::sizes.begin(), builtin::sizes.end(), name);
  return size == builtin::sizes.end() ? nullptr : *size;
}

bool is_builtin_bound(std::string_view name) {
  return std::find(builtin::bounds.begin(), builtin::bounds.end(), name) != builtin::bounds.end();
}

void Names::declare(const Token& name, bool subscripted) {
  const std::string& text = name.text;
  const bool is_plain_word = kind_of_index(text) || text == "k" || text == "n" || text == "interior";
  if (is_keyword(text) || builtin_named(text) != nullptr || find_table(text) || (!subscripted && is_plain_word))
    stencil_.source.fail_at(name.place, "'{}' has a meaning of its own; choose another name", text);
  add(name);
}

void Names::declare_bound(const Token& name) {
  if (uses_builtin_domain_)
    stencil_.source.fail_at(name.place, "'{}' has a meaning of its own in a file with a 'domain' line", name.text);
  own_bound_ = name.text;
  add(name);
}

std::string Names::declare_generated(std::string wanted, ir::Place place) {
  while (words_.contains(wanted) || !generated_.emplace(wanted, place).second) wanted += "x";
  check_count(place);
  return wanted;
}

void Names::add(const Token& name) {
  if (const auto [entry, added] = places_.emplace(name.text, name.place); !added)
    stencil_.source.fail_at(name.place, "'{}' is already defined on line {}", name.text, entry->second.line);
  check_count(name.place);
}

void Names::check_count(ir::Place place) const {
  constexpr std::size_t most_names = 10000;
  if (places_.size() + generated_.size() > most_names)
    stencil_.source.fail_at(place, "more names than the limit of {}", most_names);
}

ir::Place Names::place_of(const std::string& name) const {
  return places_.contains(name) ? places_.at(name) : generated_.at(name);
}

void Names::use_builtin_domain(ir::Place place) {
  if (!own_bound_.empty()) {
    stencil_.source.fail_at(place,
                            "this needs the built-in domain, which a file that declares '{}' lacks; give each write an "
                            "'on' line and each scan its levels",
                            own_bound_);
  }
  uses_builtin_domain_ = true;
}

std::optional<ValueType> Names::type_named(const std::string& word) const {
  return stencil_.types.contains(word) ? stencil_.types.at(word) : find_value_type(word);
}

std::vector<std::string> Names::all() const {
  std::vector<std::string> names = {"hs", "he", "vs", "ve", builtin::nlev};
  for (const auto& entry : places_) names.push_back(entry.first);
  for (const TableInfo& table : all_tables) names.emplace_back(table.name);
  return names;
}

}  // namespace stencilbench::inline optimizer
