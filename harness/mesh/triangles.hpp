#pragma once

#include <cstdint>
#include <vector>

#include "mesh/mesh.hpp"

namespace stencilbench::inline mesh {

/// The mesh whose C2V is `corners`, with every table but the derived ones. Edges are numbered as the cell order
/// first reaches them, edge slot j of a cell joins its corners j and j + 1, and skip values come last in a row.
/// At most six triangles may meet at a vertex, and two at an edge.
Mesh connect_triangles(std::vector<std::int32_t> corners);

}  // namespace stencilbench::inline mesh
