// --model-grid: the larger grids that the cache model of an emulated call stands for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/planning/matrix.hpp"
#include "driver/planning/plan.hpp"

namespace stencilbench::inline driver {

struct ModelGrid {
  /// As in a case's name.
  std::string name;
  std::int64_t cells = 0;
  /// As the user gave it.
  std::string source;
};

/// Throws a UserError for a bad grid, or if nothing is emulated.
std::vector<ModelGrid> model_grids_of(const Matrix& matrix);

/// Each workload for each grid, or as it is if there are none.
std::vector<Workload> on_model_grids(const std::vector<Workload>& workloads, const std::vector<ModelGrid>& grids);

// Each throws a UserError if the group has a model grid, and its mesh or its code cannot stand for that.
void require_scale_of_model(const Group& group, const Mesh& mesh);
void require_scalable_kernels(const Group& group);

}  // namespace stencilbench::inline driver
