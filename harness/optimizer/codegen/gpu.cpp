#include "optimizer/codegen/gpu.hpp"

#include <algorithm>

#include "mesh/half_header.hpp"
#include "optimizer/codegen/bundling.hpp"
#include "optimizer/codegen/launch_grid.hpp"
#include "optimizer/ir/stream_order.hpp"
#include "optimizer/loops/lower.hpp"
#include "optimizer/print/dialects.hpp"

namespace stencilbench::inline optimizer {
namespace {

constexpr const char* gpu_prelude =
#include "gpu_prelude.hpp.inc"
    ;

/// Scalars, then tables and inputs, then what is written.
void sort_parameters(std::vector<loops::Parameter>& parameters) {
  const auto rank = [](const loops::Parameter& parameter) {
    return parameter.variable->is_number() ? 0 : parameter.is_written ? 2 : 1;
  };
  std::stable_sort(parameters.begin(), parameters.end(),
                   [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
}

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
  std::string source = codegen::start_bundle(program, bundle) + "#include \"gpu_prelude.hpp\"\n";
  source += codegen::include_more_math(program, bundle);
  loops::Identifiers names;
  loops::ProgramScope shared(program);
  const ir::StreamOrder order(program);
  for (const ir::Kernel& kernel : program.scheduled_kernels()) {
    const Schedule& schedule = kernel.schedule;
    const loops::Tiling tiling(program, kernel);
    loops::Routine routine = loops::lower(shared, kernel);
    sort_parameters(routine.parameters);
    const std::vector<int> awaited = order.awaited_by(static_cast<int>(bundle.plan.size()));
    Launch& launch = bundle.plan.emplace_back(codegen::launch_of(kernel, names));
    launch.gpu = {codegen::grid_formulas(tiling, gpu.model),
                  {tiling.block.elements, tiling.block.levels, 1},
                  {},
                  schedule.stream,
                  awaited,
                  kernel.maps[0].call};
    for (const loops::Parameter& parameter : routine.parameters) launch.gpu->arguments.push_back(parameter.argument);
    bundle.streams = std::max(bundle.streams, schedule.stream + 1);
    source += "\n" + print::gpu_kernel(launch.kernel, routine, tiling.block.threads(), schedule.least_resident);
  }
  bundle.arguments = shared.arguments;
  bundle.files[bundle.source] = source;
  return bundle;
}

}  // namespace stencilbench::inline optimizer
