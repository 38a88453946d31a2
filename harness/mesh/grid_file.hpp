#pragma once

#include <filesystem>

#include "mesh/mesh.hpp"

namespace stencilbench::inline mesh {

// Both throw a UserError that names the file and the cause, and say what a file is if it is not an ICON grid.

/// The size of an ICON grid file's mesh, from the header alone.
ElementCounts grid_file_size(const std::filesystem::path& path);

/// Reads an ICON grid file, with all tables and zones. Indices and slots keep the file's order, unless it has a
/// boundary but no usable row labels: then the elements are renumbered, and a note says so.
Mesh read_grid_file(const std::filesystem::path& path);

}  // namespace stencilbench::inline mesh
