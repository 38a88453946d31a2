#include "mesh/tables.hpp"

#include <algorithm>
#include <limits>

#include "support/error.hpp"
#include "support/memory.hpp"

namespace stencilbench::inline mesh {
namespace {

/// Fills `joined` with the row of `outer` for each neighbour of a cell in turn.
void join_rows_of_neighbours(Mesh& mesh, Table outer, Table joined) {
  clear_table(mesh, joined);
  auto next = mesh.table(joined).begin();
  for (const std::int32_t cell : mesh.table(Table::C2E2C)) {
    for (int slot = 0; slot < info(outer).width; ++slot)
      *next++ = cell == skip_value ? skip_value : mesh.neighbour(outer, cell, slot);
  }
}

std::int32_t corner_opposite(const Mesh& mesh, std::int32_t cell, std::int32_t edge, std::string_view source_name) {
  const auto ends = neighbours(mesh, Table::E2V, edge);
  std::int32_t opposite = skip_value;
  int found = 0;
  for (const std::int32_t corner : neighbours(mesh, Table::C2V, cell)) {
    if (corner == ends[0] || corner == ends[1]) continue;
    opposite = corner;
    ++found;
  }
  if (found == 1) return opposite;
  fail(
      "{}: the tables contradict each other: E2C puts edge {} on cell {}, but its ends in E2V are not two of "
      "that cell's corners in C2V (indices count from 0)",
      source_name, edge, cell);
}

void derive_diamond_corners(Mesh& mesh, std::string_view source_name) {
  clear_table(mesh, Table::E2C2V);
  for (std::int32_t edge = 0; edge < mesh.counts.edges; ++edge) {
    const auto corners = neighbours(mesh, Table::E2C2V, edge);
    const auto cells = neighbours(mesh, Table::E2C, edge);
    corners[0] = mesh.neighbour(Table::E2V, edge, 0);
    corners[1] = mesh.neighbour(Table::E2V, edge, 1);
    for (int side = 0; side < 2 && cells[side] != skip_value; ++side) {
      corners[2 + side] = corner_opposite(mesh, cells[side], edge, source_name);
    }
  }
}

void derive_diamond_edges(Mesh& mesh, std::string_view source_name) {
  clear_table(mesh, Table::E2C2E);
  for (std::int32_t edge = 0; edge < mesh.counts.edges; ++edge) {
    const auto outer = neighbours(mesh, Table::E2C2E, edge);
    for (int side = 0; side < 2; ++side) {
      const std::int32_t cell = mesh.neighbour(Table::E2C, edge, side);
      if (cell == skip_value) continue;
      const auto sides = neighbours(mesh, Table::C2E, cell);
      if (std::count(sides.begin(), sides.end(), edge) != 1) {
        fail(
            "{}: the tables contradict each other: E2C puts edge {} on cell {}, but C2E does not list it there "
            "exactly once (indices count from 0)",
            source_name, edge, cell);
      }
      // As ICON's quad_idx: round the cell, starting after the edge itself.
      const auto own = std::find(sides.begin(), sides.end(), edge) - sides.begin();
      for (int step = 0; step < 2; ++step) outer[2 * side + step] = sides[(own + 1 + step) % 3];
    }
  }
}

}  // namespace

void clear_table(Mesh& mesh, Table table) {
  mesh.table(table).assign(mesh.counts[info(table).source] * info(table).width, skip_value);
}

ElementCounts checked_counts(double cells, double edges, double vertices, std::string_view source_name) {
  constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
  if (std::max({cells, edges, vertices}) > most) {
    fail("{}: too large: indices have 32 bits, so a grid can have at most {} cells, edges or vertices", source_name,
         most);
  }
  const ElementCounts counts{static_cast<std::int64_t>(cells), static_cast<std::int64_t>(edges),
                             static_cast<std::int64_t>(vertices)};
  double entries = 0;
  for (const TableInfo& table : all_tables) entries += static_cast<double>(counts[table.source] * table.width);
  // Renumbering holds a second copy of one table, the row labels and the new indices.
  constexpr double peak_over_result = 1.4;
  require_memory(peak_over_result * entries * sizeof(std::int32_t),
                 fmt::format("{}: a mesh of {} cells", source_name, counts.cells));
  return counts;
}

void check_table(const Mesh& mesh, Table table, std::string_view source_name) {
  const TableInfo& layout = info(table);
  const std::vector<std::int32_t>& entries = mesh.table(table);
  const std::int64_t rows = mesh.counts[layout.source];
  if (std::ssize(entries) != rows * layout.width) {
    fail("{}: table {} has {} entries, but needs {} for each {}, {} in all", source_name, layout.name, entries.size(),
         layout.width, name_of(layout.source), rows * layout.width);
  }
  for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
    if (is_valid_entry(mesh, table, entries[i])) continue;
    fail("{}: table {} holds {} at {} {}, slot {}; it takes {} indices from 0 to {}{}", source_name, layout.name,
         entries[i], name_of(layout.source), i / layout.width, i % layout.width, name_of(layout.target),
         mesh.counts[layout.target] - 1, layout.may_skip ? ", or -1 for no neighbour" : " and no skip values");
  }
}

void prepend_origin(Mesh& mesh, Table inner, Table extended) {
  clear_table(mesh, extended);
  for (std::int32_t element = 0; element < mesh.counts[info(inner).source]; ++element) {
    const auto from = neighbours(mesh, inner, element);
    const auto to = neighbours(mesh, extended, element);
    to[0] = element;
    for (std::size_t slot = 0; slot < from.size(); ++slot) to[slot + 1] = from[slot];
  }
}

void drop_origin(Mesh& mesh, Table extended, Table inner) {
  clear_table(mesh, inner);
  for (std::int32_t element = 0; element < mesh.counts[info(inner).source]; ++element)
    std::ranges::copy(neighbours(mesh, extended, element).subspan(1), neighbours(mesh, inner, element).begin());
}

void derive_tables(Mesh& mesh, std::string_view source_name) {
  derive_diamond_edges(mesh, source_name);
  derive_diamond_corners(mesh, source_name);
  prepend_origin(mesh, Table::C2E2C, Table::C2E2CO);
  prepend_origin(mesh, Table::E2C2E, Table::E2C2EO);
  derive_second_ring(mesh);
}

void derive_second_ring(Mesh& mesh) {
  join_rows_of_neighbours(mesh, Table::C2E, Table::C2E2C2E);
  join_rows_of_neighbours(mesh, Table::C2E2C, Table::C2E2C2E2C);
}

}  // namespace stencilbench::inline mesh
