#include "driver/planning/model_grids.hpp"

#include "bundle/launch_plan.hpp"
#include "device/emulator/larger_grid.hpp"
#include "mesh/grid.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline driver {

std::vector<ModelGrid> model_grids_of(const Matrix& matrix) {
  if (!matrix[axis::model_grid].empty() && !contains(matrix[axis::backend], name_of(Backend::emulated)))
    fail("--model-grid is for the cache model, so it needs --backend emulated");
  return mapped(matrix[axis::model_grid], [](const std::string& grid) {
    const std::int64_t cells = grid_size(grid).cells;
    // Only a file is named by its mesh.
    const std::string name = grid_name(grid, Mesh());
    return ModelGrid{name.starts_with("file:") ? grid_name(grid, load_grid(grid)) : name, cells, grid};
  });
}

std::vector<Workload> on_model_grids(const std::vector<Workload>& workloads, const std::vector<ModelGrid>& grids) {
  if (grids.empty()) return workloads;
  std::vector<Workload> modelled;
  for (const Workload& workload : workloads) {
    for (const ModelGrid& grid : grids) {
      modelled.emplace_back(workload).model_grid = grid.name;
      modelled.back().model_cells = grid.cells;
    }
  }
  return modelled;
}

void require_scale_of_model(const Group& group, const Mesh& mesh) {
  const double scale = group.workload.model_scale(mesh);
  if (scale >= 1 && scale <= LargerGrid::largest_scale) return;
  fail("{}: --model-grid must have from 1 to {} times the emulated grid's {} cells, but has {}; give a {} --grid",
       group.label, LargerGrid::largest_scale, mesh.counts.cells, group.workload.model_cells,
       scale < 1 ? "smaller" : "larger");
}

void require_scalable_kernels(const Group& group) {
  if (group.workload.model_grid.empty()) return;
  for (const Case& entry : group.cases) {
    for (const Launch& launch : entry.bundle().plan) {
      if (recorded_count(launch, "persistent_blocks"))
        fail("{}: {} is persistent, so its blocks do not grow in number with the grid; leave out --model-grid",
             group.label, launch.kernel);
    }
  }
}

}  // namespace stencilbench::inline driver
