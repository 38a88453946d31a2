#pragma once

#include <array>
#include <string>

#include "optimizer/loops/gpu/tiling.hpp"
#include "target/gpu.hpp"

namespace stencilbench::codegen {

/// The blocks to launch, as the formulas of a launch plan.
std::array<std::string, 3> grid_formulas(const loops::Tiling& tiling, const GpuModel& model);

}  // namespace stencilbench::codegen
