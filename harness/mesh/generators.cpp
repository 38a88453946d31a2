#include "mesh/generators.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "mesh/rows.hpp"
#include "mesh/tables.hpp"
#include "mesh/triangles.hpp"

namespace stencilbench::inline mesh {
namespace {

/// A point of the triangular lattice in which (x, y), (x + 1, y) and (x, y + 1) are the corners of a cell.
struct LatticePoint {
  std::int64_t x = 0;
  std::int64_t y = 0;
};

using LatticeTriangle = std::array<LatticePoint, 3>;

LatticePoint midpoint(LatticePoint a, LatticePoint b) { return {(a.x + b.x) / 2, (a.y + b.y) / 2}; }

/// Visits the cells that `bisections` halvings make of a triangle, with ICON's order of children and corners.
template <class Visit>
void subdivide(const LatticeTriangle& triangle, int bisections, const Visit& visit) {
  if (bisections == 0) return visit(triangle);
  const auto [a, b, c] = triangle;
  const LatticePoint ab = midpoint(a, b);
  const LatticePoint bc = midpoint(b, c);
  const LatticePoint ca = midpoint(c, a);
  subdivide({a, ab, ca}, bisections - 1, visit);
  subdivide({ab, b, bc}, bisections - 1, visit);
  subdivide({bc, ca, ab}, bisections - 1, visit);
  subdivide({ca, bc, c}, bisections - 1, visit);
}

/// Visits the cells of one face. The root triangles come strip by strip from the first corner, which for root 2 is
/// the order of a bisection.
template <class Visit>
void subdivide_face(int root, int bisections, const Visit& visit) {
  const auto at = [bisections](std::int64_t x, std::int64_t y) {
    return LatticePoint{x << bisections, y << bisections};
  };
  for (int strip = 0; strip < root; ++strip) {
    for (int y = 0, x = strip; x >= 0; ++y, --x) {
      subdivide({at(x, y), at(x + 1, y), at(x, y + 1)}, bisections, visit);
      if (x > 0) subdivide({at(x, y + 1), at(x - 1, y + 1), at(x, y)}, bisections, visit);
    }
  }
}

/// Gives points, known by sparse keys, the indices 0, 1, ... in the order in which they are first asked for.
class FirstReachNumbering {
 public:
  explicit FirstReachNumbering(std::int64_t keys) : indices_(keys, skip_value) {}

  std::int32_t operator()(std::int64_t key) {
    if (indices_[key] == skip_value) indices_[key] = next_++;
    return indices_[key];
  }

 private:
  std::vector<std::int32_t> indices_;
  std::int32_t next_ = 0;
};

/// The corners of each face, in the order and orientation of ICON's global grids. 0 and 11 are the poles.
constexpr int icosahedron_corners = 12;
constexpr std::array<std::array<int, 3>, 20> icosahedron_faces = {{
    {0, 10, 6}, {0, 6, 7}, {0, 7, 8}, {0, 8, 9}, {0, 9, 10}, {1, 6, 10}, {2, 7, 6},  {3, 8, 7},  {4, 9, 8},  {5, 10, 9},
    {6, 1, 2},  {7, 2, 3}, {8, 3, 4}, {9, 4, 5}, {10, 5, 1}, {11, 2, 1}, {11, 3, 2}, {11, 4, 3}, {11, 5, 4}, {11, 1, 5},
}};

/// Keys for the lattice points of all faces, equal where faces meet.
class IcosahedronKeys {
 public:
  explicit IcosahedronKeys(std::int64_t side) : side_(side) {}

  std::int64_t count() const { return first_inside(std::ssize(icosahedron_faces)); }

  std::int64_t of(std::int64_t face, LatticePoint point) const {
    const auto [a, b, c] = icosahedron_faces[face];
    if (point.y == 0) return on_edge(a, b, point.x);
    if (point.x == 0) return on_edge(a, c, point.y);
    if (point.x + point.y == side_) return on_edge(b, c, point.y);
    return first_inside(face) + point.y * side_ + point.x;
  }

 private:
  std::int64_t on_edge(int from, int to, std::int64_t steps) const {
    if (from > to) return on_edge(to, from, side_ - steps);
    if (steps == 0) return from;
    if (steps == side_) return to;
    return icosahedron_corners + (from * icosahedron_corners + to) * side_ + steps;
  }

  std::int64_t first_inside(std::int64_t face) const {
    return icosahedron_corners + side_ * icosahedron_corners * icosahedron_corners + face * side_ * side_;
  }

  std::int64_t side_;
};

std::vector<std::int32_t> icosahedral_corners(int root, int bisections) {
  const std::int64_t side = std::int64_t{root} << bisections;
  const IcosahedronKeys keys(side);
  FirstReachNumbering index_of(keys.count());
  std::vector<std::int32_t> corners;
  corners.reserve(3 * icosahedron_faces.size() * side * side);
  for (std::int64_t face = 0; face < std::ssize(icosahedron_faces); ++face) {
    subdivide_face(root, bisections, [&](const LatticeTriangle& cell) {
      for (const LatticePoint point : cell) corners.push_back(index_of(keys.of(face, point)));
    });
  }
  return corners;
}

/// A patch is a stack of strips with twice this many cells each; the last strip may be short. Sides of 3 to 2 give
/// it as long a boundary as real domains have.
double patch_width(double cells) { return std::ceil(std::min(std::sqrt(0.75 * cells), cells / 2)); }

struct Patch {
  std::vector<std::int32_t> corners;
  /// Where each vertex lies.
  std::vector<LatticePoint> points;
};

Patch cut_patch(std::int64_t cells) {
  const auto width = static_cast<std::int64_t>(patch_width(static_cast<double>(cells)));
  const std::int64_t strips = (cells + 2 * width - 1) / (2 * width);
  const auto in_patch = [&](const LatticeTriangle& cell) {
    // The coordinates of a cell's corners add up to 3x + 1 and 3y + 1, or to 3x + 2 and 3y + 2 if it points down.
    const std::int64_t x_sum = cell[0].x + cell[1].x + cell[2].x;
    const std::int64_t y_sum = cell[0].y + cell[1].y + cell[2].y;
    return x_sum / 3 < width && 2 * (y_sum / 3 * width + x_sum / 3) + x_sum % 3 - 1 < cells;
  };
  FirstReachNumbering index_of((width + 1) * (strips + 1));
  Patch patch;
  patch.corners.reserve(3 * cells);
  // The patch is cut out of one large subdivided triangle.
  const auto bisections = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(width + strips - 1)));
  subdivide_face(1, bisections, [&](const LatticeTriangle& cell) {
    if (!in_patch(cell)) return;
    for (const LatticePoint point : cell) {
      patch.corners.push_back(index_of(point.y * (width + 1) + point.x));
      if (patch.corners.back() == std::ssize(patch.points)) patch.points.push_back(point);
    }
  });
  return patch;
}

constexpr int last_generation = 1 + std::numeric_limits<std::uint32_t>::digits;

/// Ranks, from 1, the lattice lines on which x, y or x + y is constant: those of an earlier bisection rank lower.
std::int32_t generation_of_line(std::int64_t coordinate) {
  return last_generation - std::countr_zero(static_cast<std::uint32_t>(coordinate));
}

/// Real limited-area grids list edges and vertices by the bisection that made them. That about doubles the cache
/// lines that a gather touches, so a patch in first-reach order would flatter every kernel.
RowLabels generations(const Mesh& mesh, const std::vector<LatticePoint>& points) {
  RowLabels labels;
  auto& [of_cells, of_edges, of_vertices] = labels;
  of_cells.resize(mesh.counts.cells);
  for (std::int64_t edge = 0; edge < mesh.counts.edges; ++edge) {
    const LatticePoint a = points[mesh.neighbour(Table::E2V, edge, 0)];
    const LatticePoint b = points[mesh.neighbour(Table::E2V, edge, 1)];
    of_edges.push_back(generation_of_line(a.x == b.x ? a.x : a.y == b.y ? a.y : a.x + a.y));
  }
  for (const auto [x, y] : points) {
    // The newest line through a vertex came with it; the oldest is that of the edge which it halved.
    const auto [oldest, newest] =
        std::minmax({generation_of_line(x), generation_of_line(y), generation_of_line(x + y)});
    of_vertices.push_back(newest * last_generation + oldest);
  }
  return labels;
}

std::vector<std::int32_t> torus_corners(int nx, int ny) {
  const auto at = [nx, ny](int x, int y) { return y % ny * nx + x % nx; };
  std::vector<std::int32_t> corners;
  corners.reserve(std::size_t{6} * nx * ny);
  for (int y = 0; y < ny; ++y) {
    for (int x = 0; x < nx; ++x) {
      corners.insert(corners.end(), {at(x, y), at(x, y + 1), at(x + 1, y)});
      corners.insert(corners.end(), {at(x + 1, y), at(x, y + 1), at(x + 1, y + 1)});
    }
  }
  return corners;
}

Mesh with_derived_tables(Mesh mesh) {
  derive_tables(mesh, "a generated grid");
  return mesh;
}

}  // namespace

Mesh icosahedral_mesh(int root, int bisections) {
  return with_derived_tables(connect_triangles(icosahedral_corners(root, bisections)));
}

Mesh limited_area_mesh(std::int64_t cells) {
  Patch patch = cut_patch(cells);
  Mesh mesh = connect_triangles(std::move(patch.corners));
  sort_by_labels(mesh, generations(mesh, patch.points));
  renumber_by_rows(mesh);
  return with_derived_tables(std::move(mesh));
}

double limited_area_vertices(double cells) {
  const double width = patch_width(cells);
  const double full_strips = std::floor(cells / (2 * width));
  const double rest = cells - 2 * width * full_strips;
  const double above_last_strip = rest > 0 ? std::floor(rest / 2) + 1 : 0;
  return (width + 1) * (full_strips + 1) + above_last_strip;
}

Mesh torus_mesh(int nx, int ny) { return with_derived_tables(connect_triangles(torus_corners(nx, ny))); }

}  // namespace stencilbench::inline mesh
