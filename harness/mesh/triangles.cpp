#include "mesh/triangles.hpp"

#include <algorithm>
#include <utility>

#include "mesh/tables.hpp"
#include "support/error.hpp"

namespace stencilbench::inline mesh {
namespace {

void append_neighbour(Mesh& mesh, Table table, std::int32_t element, std::int32_t neighbour) {
  for (std::int32_t& slot : neighbours(mesh, table, element)) {
    if (slot != skip_value) continue;
    slot = neighbour;
    return;
  }
  throw InternalError("a generated mesh has an element with too many neighbours");
}

/// The edge between two vertices, which is added if it is new.
std::int32_t edge_between(Mesh& mesh, std::int32_t from, std::int32_t to) {
  const auto [low, high] = std::minmax(from, to);
  for (const std::int32_t edge : neighbours(mesh, Table::V2E, low)) {
    if (edge == skip_value) break;
    if (mesh.neighbour(Table::E2V, edge, 1) == high) return edge;
  }
  const auto added = static_cast<std::int32_t>(mesh.counts.edges++);
  for (const std::int32_t end : {low, high}) {
    mesh.table(Table::E2V).push_back(end);
    append_neighbour(mesh, Table::V2E, end, added);
  }
  return added;
}

void connect_vertices(Mesh& mesh) {
  for (const Table table : {Table::C2E, Table::V2C, Table::V2E}) clear_table(mesh, table);
  // By Euler's formula this is enough for a sphere, a disc or a torus.
  mesh.table(Table::E2V).reserve(2 * (mesh.counts.cells + mesh.counts.vertices));
  for (std::int32_t cell = 0; cell < mesh.counts.cells; ++cell) {
    const auto corners = neighbours(mesh, Table::C2V, cell);
    for (int slot = 0; slot < 3; ++slot) {
      neighbours(mesh, Table::C2E, cell)[slot] = edge_between(mesh, corners[slot], corners[(slot + 1) % 3]);
      append_neighbour(mesh, Table::V2C, corners[slot], cell);
    }
  }
}

void connect_cells(Mesh& mesh) {
  for (const Table table : {Table::E2C, Table::C2E2C}) clear_table(mesh, table);
  for (std::int32_t cell = 0; cell < mesh.counts.cells; ++cell) {
    for (const std::int32_t edge : neighbours(mesh, Table::C2E, cell)) append_neighbour(mesh, Table::E2C, edge, cell);
  }
  for (std::int32_t cell = 0; cell < mesh.counts.cells; ++cell) {
    for (int slot = 0; slot < 3; ++slot) {
      const auto sides = neighbours(mesh, Table::E2C, mesh.neighbour(Table::C2E, cell, slot));
      neighbours(mesh, Table::C2E2C, cell)[slot] = sides[0] == cell ? sides[1] : sides[0];
    }
  }
}

}  // namespace

Mesh connect_triangles(std::vector<std::int32_t> corners) {
  ensure(!corners.empty() && corners.size() % 3 == 0, "a mesh is made of whole triangles");
  Mesh mesh;
  mesh.counts.cells = std::ssize(corners) / 3;
  mesh.counts.vertices = *std::max_element(corners.begin(), corners.end()) + 1;
  mesh.table(Table::C2V) = std::move(corners);
  connect_vertices(mesh);
  connect_cells(mesh);
  return mesh;
}

}  // namespace stencilbench::inline mesh
