#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "mesh/field.hpp"
#include "support/modes.hpp"
#include "target/cpu.hpp"
#include "target/cpu_tuning.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline optimizer {

struct GpuOptions {
  GpuModel model;
  /// Each of these two defaults to the model's.
  std::optional<BlockShape> block;
  std::optional<int> levels_per_thread;
  /// The order of blocks, if it is not the optimizer's to choose.
  std::optional<bool> levels_first;
  int chiplets = 1;
  /// As many blocks as the device holds, each of which takes tile after tile.
  bool persistent = false;
  int streams = 1;
  /// The mesh whose traffic counts, if the call's own only stands for it.
  std::shared_ptr<const Mesh> modelled_mesh;

  BlockShape block_shape() const { return block.value_or(model.block); }
};

struct OptimizerOptions {
  Fusion fusion = Fusion::on;
  /// Optional passes to leave out.
  std::set<std::string> without;
  /// Makes the sizes and bounds in `scalars` constants.
  bool specialize = false;
  VectorUnit vector_unit;
  /// The call that the code is for. Without a mesh, the code suits any.
  const Mesh* mesh = nullptr;
  Scalars scalars;
  /// Its arrays stay in the CPU's caches from one call to the next.
  bool stays_cached = false;
  /// With this, the code is for a GPU, and `vector_unit` does not apply.
  std::optional<GpuOptions> gpu;
  CpuTuning cpu_tuning = host_cpu_tuning();
};

}  // namespace stencilbench::inline optimizer
