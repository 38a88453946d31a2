#include "optimizer/codegen/gpu/gpu.hpp"

#include <algorithm>

#include "mesh/half_header.hpp"
#include "optimizer/codegen/addressing.hpp"
#include "optimizer/codegen/bundling.hpp"
#include "optimizer/codegen/gpu/kernel_writer.hpp"
#include "optimizer/lowering/stream_order.hpp"

namespace stencilbench::inline optimizer {
namespace {

constexpr const char* gpu_prelude =
#include "gpu_prelude.hpp.inc"
    ;

}  // namespace

Bundle bundle_with_gpu_prelude(const std::string& source, const GpuModel& model) {
  return {.backend = model.backend(),
          .arch = model.name,
          .files = {{"kernels.cu", source},
                    {"gpu_prelude.hpp", gpu_prelude},
                    {"half.hpp", half_header()},
                    {"layout.hpp", codegen::layout_header(elements_contiguous)}},
          .source = "kernels.cu",
          .flags = {"-std=c++17"}};
}

Bundle generate_gpu_bundle(const ir::Program& program, const GpuOptions& gpu) {
  Bundle bundle = bundle_with_gpu_prelude("", gpu.model);
  codegen::Code code = codegen::start_bundle(program, bundle);
  code.line("#include \"gpu_prelude.hpp\"");
  codegen::include_more_math(program, bundle, code);
  codegen::Identifiers names;
  codegen::ProgramScope shared(program, bundle.arguments);
  const lowering::StreamOrder order(program);
  for (const ir::Kernel& kernel : program.scheduled_kernels()) {
    const Schedule& schedule = kernel.schedule;
    const codegen::Tiling tiling(program, kernel);
    codegen::GpuFrame frame(program, kernel, shared);
    const codegen::Code body = write_gpu_kernel(frame, tiling);
    const std::vector<int> awaited = order.awaited_by(static_cast<int>(bundle.plan.size()));
    Launch& launch = bundle.plan.emplace_back(codegen::launch_of(kernel, names));
    launch.gpu = {grid_formulas(tiling, gpu.model),
                  {tiling.block.elements, tiling.block.levels, 1},
                  {},
                  schedule.stream,
                  awaited,
                  kernel.maps[0].call};
    bundle.streams = std::max(bundle.streams, schedule.stream + 1);

    std::string parameters;
    for (const codegen::GpuFrame::Parameter& parameter : frame.parameters()) {
      parameters += (parameters.empty() ? "\n    " : ",\n    ") + parameter.declaration;
      launch.gpu->arguments.push_back(parameter.argument);
    }
    code.line("");
    code.open("extern \"C\" __global__ void __launch_bounds__({}, {}) {}({})", tiling.block.threads(),
              schedule.least_resident, launch.kernel, parameters);
    code.append(body);
    code.close();
  }
  bundle.files[bundle.source] = code.text();
  return bundle;
}

}  // namespace stencilbench::inline optimizer
