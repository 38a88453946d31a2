#pragma once

#include <cstdint>

#include "mesh/mesh.hpp"

namespace stencilbench::inline mesh {

// Each returns a mesh with all its tables and zones. The caller has passed the size through checked_counts.

/// An icosahedron whose edges are cut into `root` >= 1 parts and then halved `bisections` times, numbered as ICON's
/// global grids are: depth-first through the subdivision tree, the central child third.
Mesh icosahedral_mesh(int root, int bisections);

/// A compact patch of exactly `cells` >= 1 cells: the boundary rows, then the interior. Within each, cells come in
/// subdivision order, and edges and vertices by the bisection that made them, as in real limited-area files.
Mesh limited_area_mesh(std::int64_t cells);

/// The number of vertices of that patch, for any size. It has cells + vertices - 1 edges.
double limited_area_vertices(double cells);

/// On a shorter side, two different edges would join the same vertices.
inline constexpr int shortest_torus_side = 3;

/// A doubly periodic plane of `nx` by `ny` vertices, numbered line by line with two cells a vertex.
Mesh torus_mesh(int nx, int ny);

}  // namespace stencilbench::inline mesh
