#include "mesh/grid.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "mesh/generators.hpp"
#include "mesh/grid_file.hpp"
#include "mesh/tables.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline mesh {
namespace {

/// A grid's text taken apart: "R02B4" has the pattern "r#b#" and the numbers 2 and 4.
struct GridText {
  std::string pattern;
  /// Doubles, so that no number of digits overflows.
  std::vector<double> numbers;
};

GridText take_apart(const std::string& grid) {
  GridText text;
  for (const char letter : to_lower(trim(grid))) {
    if (letter < '0' || letter > '9') {
      text.pattern += letter == '#' ? '?' : letter;
      continue;
    }
    if (!text.pattern.ends_with('#')) {
      text.pattern += '#';
      text.numbers.push_back(0);
    }
    // Far past any valid size, yet its products stay finite.
    constexpr double huge = 1e15;
    text.numbers.back() = std::min(10 * text.numbers.back() + (letter - '0'), huge);
  }
  return text;
}

std::string quoted_grid(const std::string& grid) { return fmt::format("grid '{}'", printable(grid)); }

/// How to make a generated grid.
struct GridRecipe {
  std::string name;
  double cells = 0;
  double edges = 0;
  double vertices = 0;
  /// May be called only after checked_size.
  std::function<Mesh()> build;

  ElementCounts checked_size(const std::string& grid) const {
    return checked_counts(cells, edges, vertices, quoted_grid(grid));
  }
};

GridRecipe icosahedral_recipe(double root, double bisections, const std::string& source) {
  if (root < 1) fail("{}: the root n of RnBk must be at least 1", source);
  const double cells = 20 * root * root * std::pow(4, bisections);
  return {fmt::format("R{}B{}", root, bisections), cells, 1.5 * cells, cells / 2 + 2,
          [=] { return icosahedral_mesh(static_cast<int>(root), static_cast<int>(bisections)); }};
}

GridRecipe limited_area_recipe(double cells, const std::string& source) {
  if (cells < 1) fail("{}: a limited-area grid needs at least 1 cell", source);
  const double vertices = limited_area_vertices(cells);
  return {fmt::format("lam:{}", cells), cells, cells + vertices - 1, vertices,
          [=] { return limited_area_mesh(static_cast<std::int64_t>(cells)); }};
}

GridRecipe torus_recipe(double nx, double ny, const std::string& source) {
  if (std::min(nx, ny) < shortest_torus_side) {
    fail("{}: NX and NY must be at least {}, or the torus is degenerate", source, shortest_torus_side);
  }
  return {fmt::format("torus:{}x{}", nx, ny), 2 * nx * ny, 3 * nx * ny, nx * ny,
          [=] { return torus_mesh(static_cast<int>(nx), static_cast<int>(ny)); }};
}

/// Nothing if `grid` does not have the form of a generated grid.
std::optional<GridRecipe> find_recipe(const std::string& grid) {
  const auto [pattern, numbers] = take_apart(grid);
  const std::string source = quoted_grid(grid);
  if (pattern == "r#b#") return icosahedral_recipe(numbers[0], numbers[1], source);
  if (pattern == "lam:#") return limited_area_recipe(numbers[0], source);
  if (pattern == "torus:#x#") return torus_recipe(numbers[0], numbers[1], source);
  return std::nullopt;
}

/// Each generated form, filled in with the numbers that the user typed as far as they go.
std::vector<std::string> forms_like(const std::string& grid) {
  const std::vector<double> numbers = take_apart(grid).numbers;
  const auto number = [&](std::size_t which, double usual) { return which < numbers.size() ? numbers[which] : usual; };
  return {fmt::format("R{}B{}", number(0, 2), number(1, 4)), fmt::format("lam:{}", number(0, 20896)),
          fmt::format("torus:{}x{}", number(0, 100), number(1, number(0, 116)))};
}

/// Refuses text that is neither an existing file nor written like a path.
std::filesystem::path as_grid_path(const std::string& grid) {
  const auto has = [&](char letter) { return grid.find(letter) != std::string::npos; };
  std::error_code ignored;
  if (has('/') || (has('.') && !has(':')) || std::filesystem::exists(grid, ignored)) return grid;
  fail(
      "unknown grid '{}', and no such file; a grid is RnBk (such as R2B4), lam:CELLS, torus:NXxNY or the path of an "
      "ICON grid file.{}",
      printable(grid), suggestion(grid, forms_like(grid)));
}

Digest digest_of_indices(const std::vector<std::int32_t>& indices) {
  return digest_of(indices.data(), indices.size() * sizeof(std::int32_t));
}

/// E2C2E or E2C2EO as a grid's name hashes it: in C2E's order, with the gaps last. Names are stored, so they must not
/// follow the slot order that kernels get.
std::vector<std::int32_t> diamond_edges_for_name(const Mesh& mesh, Table table) {
  std::vector<std::int32_t> entries(mesh.table(table).size(), skip_value);
  for (std::int32_t edge = 0; edge < mesh.counts.edges; ++edge) {
    auto next = entries.begin() + std::int64_t{edge} * info(table).width;
    if (table == Table::E2C2EO) *next++ = edge;
    for (const std::int32_t cell : neighbours(mesh, Table::E2C, edge)) {
      if (cell == skip_value) continue;
      const auto sides = neighbours(mesh, Table::C2E, cell);
      next = std::remove_copy(sides.begin(), sides.end(), next, edge);
    }
  }
  return entries;
}

}  // namespace

ElementCounts grid_size(const std::string& grid) {
  const std::optional<GridRecipe> recipe = find_recipe(grid);
  return recipe ? recipe->checked_size(grid) : grid_file_size(as_grid_path(grid));
}

Mesh load_grid(const std::string& grid) {
  const std::optional<GridRecipe> recipe = find_recipe(grid);
  if (!recipe) return read_grid_file(as_grid_path(grid));
  recipe->checked_size(grid);
  return recipe->build();
}

std::string grid_name(const std::string& grid, const Mesh& mesh) {
  if (const std::optional<GridRecipe> recipe = find_recipe(grid)) return recipe->name;
  Hasher hasher;
  for (const TableInfo& table : all_tables) {
    if (table.table == Table::E2C2E || table.table == Table::E2C2EO) {
      hasher.add(digest_of_indices(diamond_edges_for_name(mesh, table.table)));
    } else if (!is_second_ring(table.table)) {
      hasher.add(digest_of_indices(mesh.table(table.table)));
    }
  }
  for (const Zones& zones : mesh.zones_by_kind) hasher.add(digest_of_indices(zones.starts));
  return "file:" + hasher.digest().hex(12);
}

}  // namespace stencilbench::inline mesh
