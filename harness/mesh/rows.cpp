#include "mesh/rows.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "mesh/tables.hpp"

namespace stencilbench::inline mesh {
namespace {

using PerElement = std::vector<std::int32_t>;

constexpr int rows_per_cell_row(ElementKind kind) { return kind == ElementKind::edge ? 2 : 1; }

/// Some tools fill a gap by repeating the other cell.
bool is_boundary_edge(const Mesh& mesh, std::int64_t edge) {
  const auto cells = neighbours(mesh, Table::E2C, edge);
  return cells[0] == skip_value || cells[1] == skip_value || cells[0] == cells[1];
}

/// Asks both tables, so that the model's bounds are valid even for a file in which they disagree.
bool is_boundary_cell(const Mesh& mesh, std::int64_t cell) {
  for (int slot = 0; slot < 3; ++slot) {
    if (mesh.neighbour(Table::C2E2C, cell, slot) == skip_value) return true;
    if (is_boundary_edge(mesh, mesh.neighbour(Table::C2E, cell, slot))) return true;
  }
  return false;
}

bool has_boundary_from(const Mesh& mesh, std::int64_t first_cell, std::int64_t first_edge) {
  for (std::int64_t edge = first_edge; edge < mesh.counts.edges; ++edge) {
    if (is_boundary_edge(mesh, edge)) return true;
  }
  for (std::int64_t cell = first_cell; cell < mesh.counts.cells; ++cell) {
    if (is_boundary_cell(mesh, cell)) return true;
  }
  return false;
}

/// Vertices past row `last` get `last + 1`.
PerElement rows_of_vertices(const Mesh& mesh, int last) {
  PerElement rows(mesh.counts.vertices, last + 1);
  for (std::int64_t edge = 0; edge < mesh.counts.edges; ++edge) {
    if (!is_boundary_edge(mesh, edge)) continue;
    for (const std::int32_t end : neighbours(mesh, Table::E2V, edge)) rows[end] = 1;
  }
  for (int sweep = 1; sweep < last; ++sweep) {
    for (std::int64_t edge = 0; edge < mesh.counts.edges; ++edge) {
      const auto ends = neighbours(mesh, Table::E2V, edge);
      const std::int32_t deepest = std::min(rows[ends[0]], rows[ends[1]]) + 1;
      for (const std::int32_t end : ends) rows[end] = std::min(rows[end], deepest);
    }
  }
  return rows;
}

PerElement rows_of_cells(const Mesh& mesh, const PerElement& vertex_rows) {
  PerElement rows(mesh.counts.cells, 1);
  for (std::int64_t cell = 0; cell < mesh.counts.cells; ++cell) {
    if (is_boundary_cell(mesh, cell)) continue;
    const auto corners = neighbours(mesh, Table::C2V, cell);
    rows[cell] = std::min({vertex_rows[corners[0]], vertex_rows[corners[1]], vertex_rows[corners[2]]});
  }
  return rows;
}

PerElement rows_of_edges(const Mesh& mesh, const PerElement& cell_rows) {
  PerElement rows(mesh.counts.edges, 1);
  for (std::int64_t edge = 0; edge < mesh.counts.edges; ++edge) {
    const auto cells = neighbours(mesh, Table::E2C, edge);
    if (!is_boundary_edge(mesh, edge)) rows[edge] = cell_rows[cells[0]] + cell_rows[cells[1]];
  }
  return rows;
}

/// The rows that come first, whole and in order; nothing if there is none, or one of the first `required` does not.
std::optional<Zones> leading_rows(const PerElement& labels, int required) {
  // No real grid labels this many rows, and the limit keeps a stray label from sizing the result.
  constexpr std::int32_t interior = 1000;
  const auto row_of = [](std::int32_t label) { return label >= 1 && label < interior ? label : +interior; };
  const auto by_row = [&](std::int32_t left, std::int32_t right) { return row_of(left) < row_of(right); };

  const auto unsorted = std::is_sorted_until(labels.begin(), labels.end(), by_row);
  const std::int32_t first_mixed =
      unsorted == labels.end() ? interior : row_of(*std::min_element(unsorted, labels.end(), by_row));
  const auto end = std::lower_bound(labels.begin(), unsorted, first_mixed, by_row);
  if (first_mixed <= required || end == labels.begin()) return std::nullopt;
  Zones zones;
  for (std::int32_t row = 1; row <= end[-1] + 1; ++row) {
    zones.starts.push_back(static_cast<std::int32_t>(std::lower_bound(labels.begin(), end, row) - labels.begin()));
  }
  return zones;
}

/// A stable counting sort, which replaces each label by its element's new index.
Zones rank_by_label(PerElement& labels) {
  const std::int32_t rows = *std::max_element(labels.begin(), labels.end());
  const auto bucket_of = [rows](std::int32_t label) { return label == 0 ? rows : label - 1; };
  std::vector<std::int32_t> next(rows + 1);
  for (const std::int32_t label : labels) ++next[bucket_of(label)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  Zones zones{next};
  for (std::int32_t& label : labels) label = next[bucket_of(label)]++;
  return zones;
}

void renumber_table(PerElement& entries, std::size_t width, const PerElement& new_source,
                    const PerElement& new_target) {
  PerElement moved(entries.size());
  for (std::size_t element = 0; element < entries.size() / width; ++element) {
    for (std::size_t slot = 0; slot < width; ++slot) {
      const std::int32_t entry = entries[element * width + slot];
      moved[new_source[element] * width + slot] = entry == skip_value ? skip_value : new_target[entry];
    }
  }
  entries = std::move(moved);
}

}  // namespace

bool has_boundary(const Mesh& mesh) { return has_boundary_from(mesh, 0, 0); }

RowLabels rows_from_topology(const Mesh& mesh, int cell_rows) {
  PerElement vertices = rows_of_vertices(mesh, cell_rows);
  PerElement cells = rows_of_cells(mesh, vertices);
  PerElement edges = rows_of_edges(mesh, cells);
  RowLabels labels = {std::move(cells), std::move(edges), std::move(vertices)};
  for (const ElementKind kind : all_element_kinds) {
    for (std::int32_t& label : labels[position_of(kind)]) {
      if (label > cell_rows * rows_per_cell_row(kind)) label = 0;
    }
  }
  return labels;
}

bool adopt_rows(Mesh& mesh, const RowLabels& labels) {
  constexpr int lateral_boundary_cell_rows = 4;
  auto zones = mesh.zones_by_kind;
  for (const ElementKind kind : all_element_kinds) {
    const auto found = leading_rows(labels[position_of(kind)], lateral_boundary_cell_rows * rows_per_cell_row(kind));
    if (!found) return false;
    zones[position_of(kind)] = *found;
  }
  const std::int32_t first_cell = zones[position_of(ElementKind::cell)].row(3);
  const std::int32_t first_edge = zones[position_of(ElementKind::edge)].row(5);
  if (has_boundary_from(mesh, first_cell, first_edge)) return false;
  mesh.zones_by_kind = std::move(zones);
  return true;
}

std::array<Zones, all_element_kinds.size()> sort_by_labels(Mesh& mesh, RowLabels labels) {
  std::array<Zones, all_element_kinds.size()> zones;
  for (std::size_t kind = 0; kind < zones.size(); ++kind) zones[kind] = rank_by_label(labels[kind]);
  for (const TableInfo& table : all_tables) {
    renumber_table(mesh.table(table.table), table.width, labels[position_of(table.source)],
                   labels[position_of(table.target)]);
  }
  return zones;
}

void renumber_by_rows(Mesh& mesh) {
  mesh.zones_by_kind = sort_by_labels(mesh, rows_from_topology(mesh, ordered_cell_rows));
}

}  // namespace stencilbench::inline mesh
