#pragma once

#include <string>

#include "optimizer/ir/program.hpp"
#include "optimizer/options.hpp"

namespace stencilbench::inline optimizer {

/// The same kernel text serves CUDA, HIP and the emulator. The bundle's back end is that of the model's vendor.
Bundle generate_gpu_bundle(const ir::Program& program, const GpuOptions& gpu);

/// A bundle, as yet without arguments or a plan, for source that includes "gpu_prelude.hpp".
Bundle bundle_with_gpu_prelude(const std::string& source, const GpuModel& model);

}  // namespace stencilbench::inline optimizer
