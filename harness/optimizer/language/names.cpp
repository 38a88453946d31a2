#include "optimizer/language/names.hpp"

#include <algorithm>

namespace stencilbench {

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

void Names::declare(const Token& name, bool subscripted) {
  constexpr std::size_t most_names = 1000;
  const Source& source = stencil_.source;
  const std::string& text = name.text;
  const bool is_plain_word = kind_of_index(text) || text == "k" || text == "n" || text == "interior";
  if (is_keyword(text) || builtin_named(text) != nullptr || find_table(text) || (!subscripted && is_plain_word)) {
    source.fail_at(name.place, "'{}' has a meaning of its own; choose another name", text);
  }
  if (const auto [entry, added] = places_.emplace(text, name.place); !added) {
    source.fail_at(name.place, "'{}' is already defined on line {}", text, entry->second.line);
  }
  if (places_.size() > most_names) source.fail_at(name.place, "more names than the limit of {}", most_names);
}

std::vector<std::string> Names::all() const {
  std::vector<std::string> names = {"hs", "he", "vs", "ve", builtin::nlev};
  for (const auto& entry : places_) names.push_back(entry.first);
  for (const TableInfo& table : all_tables) names.emplace_back(table.name);
  return names;
}

}  // namespace stencilbench
