#include "mesh/grid_file.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "mesh/netcdf_file.hpp"
#include "mesh/rows.hpp"
#include "mesh/tables.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline mesh {
namespace {

struct StoredTable {
  Table table;
  const char* variable;
};

constexpr std::array<StoredTable, 7> stored_tables = {{
    {Table::C2E, "edge_of_cell"},
    {Table::C2V, "vertex_of_cell"},
    {Table::C2E2C, "neighbor_cell_index"},
    {Table::E2C, "adjacent_cell_of_edge"},
    {Table::E2V, "edge_vertices"},
    {Table::V2C, "cells_of_vertex"},
    {Table::V2E, "edges_of_vertex"},
}};

[[noreturn]] void refuse_file_without_tables(const NetcdfReader& file) {
  if (file.text_attribute("stencil") || file.has_variable("C2E")) {
    fail("{}: is a case file, not an ICON grid file; give it to --case", file.name());
  }
  if (file.has_variable("clon") || file.text_attribute("uuidOfHGrid") || file.dimension_length("ncells") ||
      file.dimension_length("cell") || file.dimension_length("edge")) {
    const auto location = file.text_attribute("grid_file_uri");
    fail(
        "{}: looks like ICON output, not a grid file: it has no neighbour tables such as edge_of_cell; give the grid "
        "file of that run{}",
        file.name(), location ? fmt::format(" ({})", printable(*location)) : "");
  }
  fail("{}: is not an ICON grid file: it has no neighbour tables such as edge_of_cell", file.name());
}

void require_stored_tables(const NetcdfReader& file) {
  std::vector<std::string> missing;
  for (const StoredTable& stored : stored_tables) {
    if (!file.has_variable(stored.variable)) missing.emplace_back(stored.variable);
  }
  if (missing.size() == stored_tables.size()) refuse_file_without_tables(file);
  if (!missing.empty()) fail("{}: is not a complete ICON grid file: it lacks {}", file.name(), join(missing, ", "));
}

double declared_count(const NetcdfReader& file, ElementKind kind) {
  const auto length = file.dimension_length(std::string(name_of(kind)));
  if (!length) fail("{}: is not a complete ICON grid file: it has no dimension '{}'", file.name(), name_of(kind));
  if (*length == 0) fail("{}: the grid is empty: dimension '{}' has length 0", file.name(), name_of(kind));
  return static_cast<double>(*length);
}

ElementCounts declared_counts(const NetcdfReader& file) {
  require_stored_tables(file);
  const double cells = declared_count(file, ElementKind::cell);
  const double edges = declared_count(file, ElementKind::edge);
  return checked_counts(cells, edges, declared_count(file, ElementKind::vertex), file.name());
}

/// Compares lengths only, since tools rename dimensions.
void require_shape(const NetcdfReader& file, const std::string& variable, const NetcdfShape& expected) {
  const NetcdfShape actual = file.shape(variable);
  const auto same_length = [](const auto& left, const auto& right) { return left.length == right.length; };
  if (std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(), same_length)) return;
  fail("{}: variable '{}' has shape {}, but a triangular ICON grid needs {}", file.name(), variable, describe(actual),
       describe(expected));
}

void require_table_shape(const NetcdfReader& file, const StoredTable& stored, const ElementCounts& counts) {
  const TableInfo& layout = info(stored.table);
  require_shape(file, stored.variable,
                {{"slot", layout.width}, {std::string(name_of(layout.source)), counts[layout.source]}});
}

/// ICON counts from 1, but tools written in Python or C may not. Only a table without gaps can tell, since a 0
/// elsewhere may be a gap.
bool counts_from_zero(const NetcdfReader& file, const ElementCounts& counts) {
  return std::all_of(stored_tables.begin(), stored_tables.end(), [&](const StoredTable& stored) {
    const TableInfo& layout = info(stored.table);
    if (layout.may_skip) return true;
    require_table_shape(file, stored, counts);
    const std::vector<std::int32_t> values = file.read_ints(stored.variable, {}, skip_value);
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    return *least == 0 && *most == counts[layout.target] - 1;
  });
}

/// A gap is -1, or 0 where that is no index. Lower values stay invalid.
std::int32_t entry_from_file(std::int32_t value, int first_index) {
  return value >= first_index ? value - first_index : value == 0 ? skip_value : value;
}

void read_table(const NetcdfReader& file, const StoredTable& stored, int first_index, Mesh& mesh) {
  const TableInfo& layout = info(stored.table);
  const std::int64_t count = mesh.counts[layout.source];
  require_table_shape(file, stored, mesh.counts);
  const std::vector<std::int32_t> values = file.read_ints(stored.variable, {}, skip_value);
  clear_table(mesh, stored.table);
  for (std::int64_t element = 0; element < count; ++element) {
    for (int slot = 0; slot < layout.width; ++slot) {
      const std::int32_t value = values[slot * count + element];
      const std::int32_t entry = entry_from_file(value, first_index);
      if (!is_valid_entry(mesh, stored.table, entry)) {
        const char* gaps = first_index == 0 ? ", or -1 for no neighbour" : ", or 0 or -1 for no neighbour";
        fail(
            "{}: variable '{}' holds {} at {} {}, slot {} (both counted from 0), which is out of range: it takes {} "
            "numbers from {} to {}{}",
            file.name(), stored.variable, value, name_of(layout.source), element, slot, name_of(layout.target),
            first_index, mesh.counts[layout.target] - 1 + first_index, layout.may_skip ? gaps : " and no gaps");
      }
      neighbours(mesh, stored.table, element)[slot] = entry;
    }
  }
}

/// The labels of a kind are empty if the file has none.
RowLabels read_row_labels(const NetcdfReader& file, const ElementCounts& counts) {
  RowLabels labels;
  for (const ElementKind kind : all_element_kinds) {
    const std::string variable = fmt::format("refin_{}_ctrl", name_of(kind).front());
    if (!file.has_variable(variable)) continue;
    require_shape(file, variable, {{std::string(name_of(kind)), counts[kind]}});
    labels[position_of(kind)] = file.read_ints(variable);
  }
  return labels;
}

}  // namespace

ElementCounts grid_file_size(const std::filesystem::path& path) { return declared_counts(NetcdfReader(path)); }

Mesh read_grid_file(const std::filesystem::path& path) {
  const NetcdfReader file(path);
  Mesh mesh;
  mesh.counts = declared_counts(file);
  const int first_index = counts_from_zero(file, mesh.counts) ? 0 : 1;
  if (first_index == 0) {
    mesh.notes.push_back(fmt::format(
        "{}: every table without gaps runs from 0 to N-1, so indices were counted from 0, not from 1 as in ICON",
        file.name()));
  }
  for (const StoredTable& stored : stored_tables) read_table(file, stored, first_index, mesh);
  // Before any renumbering, so that errors name the file's own indices.
  derive_tables(mesh, file.name());
  if (has_boundary(mesh) && !adopt_rows(mesh, read_row_labels(file, mesh.counts))) {
    renumber_by_rows(mesh);
    mesh.notes.push_back(
        fmt::format("{}: refin_*_ctrl does not label the boundary rows in order, so they were taken "
                    "from the topology and the elements were renumbered to match",
                    file.name()));
  }
  return mesh;
}

}  // namespace stencilbench::inline mesh
