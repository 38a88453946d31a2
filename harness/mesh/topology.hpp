#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace stencilbench::inline mesh {

enum class ElementKind : std::uint8_t { cell, edge, vertex };

inline constexpr std::array all_element_kinds = {ElementKind::cell, ElementKind::edge, ElementKind::vertex};

constexpr std::string_view name_of(ElementKind kind) {
  return kind == ElementKind::cell ? "cell" : kind == ElementKind::edge ? "edge" : "vertex";
}

constexpr std::optional<ElementKind> find_element_kind(std::string_view name) {
  for (const ElementKind kind : all_element_kinds) {
    if (name_of(kind) == name) return kind;
  }
  return std::nullopt;
}

enum class Table : std::uint8_t {
  C2E,
  C2V,
  C2E2C,
  C2E2CO,
  E2C,
  E2V,
  E2C2V,
  E2C2E,
  E2C2EO,
  V2C,
  V2E,
  C2E2C2E,
  C2E2C2E2C
};

/// The entry of a neighbour table that means "no neighbour in this slot".
inline constexpr std::int32_t skip_value = -1;

struct TableInfo {
  Table table;
  std::string_view name;
  ElementKind source;
  ElementKind target;
  int width;
  /// False for the tables that are complete on every mesh.
  bool may_skip;
};

inline constexpr std::array<TableInfo, 13> all_tables = {{
    {Table::C2E, "C2E", ElementKind::cell, ElementKind::edge, 3, false},
    {Table::C2V, "C2V", ElementKind::cell, ElementKind::vertex, 3, false},
    {Table::C2E2C, "C2E2C", ElementKind::cell, ElementKind::cell, 3, true},
    {Table::C2E2CO, "C2E2CO", ElementKind::cell, ElementKind::cell, 4, true},
    {Table::E2C, "E2C", ElementKind::edge, ElementKind::cell, 2, true},
    {Table::E2V, "E2V", ElementKind::edge, ElementKind::vertex, 2, false},
    {Table::E2C2V, "E2C2V", ElementKind::edge, ElementKind::vertex, 4, true},
    {Table::E2C2E, "E2C2E", ElementKind::edge, ElementKind::edge, 4, true},
    {Table::E2C2EO, "E2C2EO", ElementKind::edge, ElementKind::edge, 5, true},
    {Table::V2C, "V2C", ElementKind::vertex, ElementKind::cell, 6, true},
    {Table::V2E, "V2E", ElementKind::vertex, ElementKind::edge, 6, true},
    {Table::C2E2C2E, "C2E2C2E", ElementKind::cell, ElementKind::edge, 9, true},
    {Table::C2E2C2E2C, "C2E2C2E2C", ElementKind::cell, ElementKind::cell, 9, true},
}};

/// The place of a table in all_tables, and in arrays like it.
constexpr std::size_t position_of(Table table) { return static_cast<std::size_t>(table); }
/// The place of a kind in all_element_kinds, and in arrays like it.
constexpr std::size_t position_of(ElementKind kind) { return static_cast<std::size_t>(kind); }

static_assert([] {
  bool in_order = true;
  for (std::size_t i = 0; i < all_tables.size(); ++i) in_order &= position_of(all_tables[i].table) == i;
  for (std::size_t i = 0; i < all_element_kinds.size(); ++i) in_order &= position_of(all_element_kinds[i]) == i;
  return in_order;
}());

/// The tables that reach the neighbours of a cell's neighbours.
constexpr bool is_second_ring(Table table) { return table == Table::C2E2C2E || table == Table::C2E2C2E2C; }

constexpr const TableInfo& info(Table table) { return all_tables[position_of(table)]; }

constexpr std::optional<Table> find_table(std::string_view name) {
  for (const TableInfo& entry : all_tables) {
    if (entry.name == name) return entry.table;
  }
  return std::nullopt;
}

/// One number for each element kind.
struct ElementCounts {
  std::int64_t cells = 0;
  std::int64_t edges = 0;
  std::int64_t vertices = 0;

  constexpr std::int64_t operator[](ElementKind kind) const {
    return kind == ElementKind::cell ? cells : kind == ElementKind::edge ? edges : vertices;
  }
  bool operator==(const ElementCounts&) const = default;
};

}  // namespace stencilbench::inline mesh
