#include "optimizer/codegen/gpu/gpu.hpp"

#include <algorithm>

#include "mesh/half_header.hpp"
#include "optimizer/codegen/bundling.hpp"
#include "optimizer/codegen/gpu/kernel_writer.hpp"

namespace stencilbench {
namespace {

constexpr const char* gpu_prelude =
#include "gpu_prelude.hpp.inc"
    ;

/// The second launch bound, for half occupancy: blocks on an SM, or waves on a SIMD.
int least_resident(const GpuModel& model, int threads) {
  constexpr int half = GpuModel::threads_per_unit / 2;
  constexpr int most_blocks = 32;
  if (model.vendor == GpuVendor::amd) return half / 4 / model.warp_width;
  return std::min((half + threads - 1) / threads, most_blocks);
}

}  // namespace

Bundle bundle_with_gpu_prelude(const std::string& source, const GpuModel& model) {
  return {.backend = model.backend(),
          .arch = model.name,
          .files = {{"kernels.cu", source}, {"gpu_prelude.hpp", gpu_prelude}, {"half.hpp", half_header()}},
          .source = "kernels.cu",
          .flags = {"-std=c++17"}};
}

Bundle generate_gpu_bundle(const ir::Program& program, const GpuOptions& gpu) {
  Bundle bundle = bundle_with_gpu_prelude("", gpu.model);
  codegen::Code code = codegen::start_bundle(program, bundle);
  code.line("#include \"gpu_prelude.hpp\"");
  codegen::Identifiers names;
  for (const std::span<const ir::Map> kernel : program.kernels()) {
    const codegen::Tiling tiling(program, kernel, gpu);
    codegen::GpuFrame frame(program, kernel, bundle.arguments);
    const codegen::Code body = write_gpu_kernel(frame, tiling, gpu.persistent);
    Launch& launch = bundle.plan.emplace_back(codegen::launch_of(kernel, names));
    launch.gpu = {grid_formulas(tiling, gpu),
                  {tiling.block.elements, tiling.block.levels, 1},
                  {},
                  kernel[0].stream,
                  kernel[0].after};
    bundle.streams = std::max(bundle.streams, kernel[0].stream + 1);

    std::string parameters;
    for (const codegen::GpuFrame::Parameter& parameter : frame.parameters()) {
      parameters += (parameters.empty() ? "\n    " : ",\n    ") + parameter.declaration;
      launch.gpu->arguments.push_back(parameter.argument);
    }
    const int threads = tiling.block.threads();
    code.line("");
    code.open("extern \"C\" __global__ void __launch_bounds__({}, {}) {}({})", threads,
              least_resident(gpu.model, threads), launch.kernel, parameters);
    code.append(body);
    code.close();
  }
  bundle.files[bundle.source] = code.text();
  return bundle;
}

}  // namespace stencilbench
