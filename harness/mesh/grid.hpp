#pragma once

#include <string>

#include "mesh/mesh.hpp"

namespace stencilbench::inline mesh {

// `grid` is what a user gives to --grid: RnBk, lam:CELLS, torus:NXxNY or the path of an ICON grid file.
// Every function throws a UserError for a bad one.

/// The size, without building the mesh, so that a case too large for memory is refused before anything is allocated.
ElementCounts grid_size(const std::string& grid);

/// Builds or reads the mesh, with all its tables and zones. The same input always gives the same mesh.
Mesh load_grid(const std::string& grid);

/// The grid's identity in case names: "R2B4" (also for r02b04), "lam:44528", "torus:100x116", or for a file
/// "file:" and 12 hexadecimal digits that hash the mesh, so that a moved or renamed file keeps its history.
std::string grid_name(const std::string& grid, const Mesh& mesh);

}  // namespace stencilbench::inline mesh
