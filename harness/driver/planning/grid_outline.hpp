#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/planning/matrix.hpp"
#include "driver/planning/targets.hpp"

// GPU code depends on a grid only through its size and through which table slots have skip values. All global grids
// have them in the same slots, so code that is only compiled needs no large grid.
namespace stencilbench::inline driver {

/// A mesh with the element counts of the grid and the tables of a small one, if that gives the same code.
std::optional<Mesh> grid_outline(const std::string& grid, const Matrix& matrix, const std::vector<Target>& targets,
                                 const Selection& selection);

bool is_outline(const Mesh& mesh);

}  // namespace stencilbench::inline driver
