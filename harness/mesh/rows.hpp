#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "mesh/mesh.hpp"

namespace stencilbench::inline mesh {

/// For each element kind, the boundary row of every element, counted from 1. Labels below 1 mean the interior.
using RowLabels = std::array<std::vector<std::int32_t>, all_element_kinds.size()>;

/// The number of cell and vertex rows that ICON's grid generator puts first. Edges have twice as many.
inline constexpr int ordered_cell_rows = 5;

/// Whether some edge or cell lacks a neighbouring cell.
bool has_boundary(const Mesh& mesh);

/// Labels `cell_rows` rows as ICON does, and all deeper elements 0. A vertex's row is one more than the number of
/// edges between it and the boundary; a cell's is the least of its corners'; an edge's is the sum of its two cells',
/// or 1 on the boundary.
RowLabels rows_from_topology(const Mesh& mesh, int cell_rows);

/// Sets the zones to the rows that come first and in order, without moving an element. Returns false and changes
/// nothing if labels are missing, if one of the four outer cell rows (eight edge rows) is out of order, or if a
/// boundary element lies beyond the first two (four), where the model's bounds would not be valid.
bool adopt_rows(Mesh& mesh, const RowLabels& labels);

/// Renumbers the elements by ascending label, with label 0 last, and returns where each label starts. Elements with
/// the same label keep their order. Empty tables stay empty.
std::array<Zones, all_element_kinds.size()> sort_by_labels(Mesh& mesh, RowLabels labels);

/// Renumbers the elements so that the rows from topology come first, and sets the zones.
void renumber_by_rows(Mesh& mesh);

}  // namespace stencilbench::inline mesh
