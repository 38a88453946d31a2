#include "device/gpu_kernels.hpp"

#include "bundle/launch_plan.hpp"
#include "support/error.hpp"

namespace stencilbench::inline device {

GpuKernels::GpuKernels(const Executable& executable, CallData& call, Temporaries& temporaries, GpuArrays& arrays,
                       const Scalars& scalars)
    : Binding(executable.bundle, call, temporaries, scalars), arrays_(arrays) {
  std::map<std::string, KernelArgument> by_name;
  for (const auto& [argument, field] : fields())
    by_name[argument->name] = arrays.of(*field, argument->name).as(*argument);
  for (const BoundScalar& scalar : scalars_) by_name[scalar.argument->name] = {scalar.argument, scalar.original};
  Scalars values = scalars;
  values.insert(call.scalars.begin(), call.scalars.end());

  const Bundle& bundle = executable.bundle;
  std::vector<ReadyLaunch> launches;
  for (const Launch& launch : bundle.plan) {
    ReadyLaunch& ready = launches.emplace_back(ReadyLaunch{launch.kernel});
    if (!launch.gpu) {
      for (const Argument& argument : bundle.arguments) ready.arguments.push_back(by_name.at(argument.name));
      continue;
    }
    ready = {
        launch.kernel,   grid_of(bundle, launch, values), launch.gpu->block, {}, launch.gpu->stream, launch.gpu->after,
        launch.gpu->call};
    for (const std::string& name : launch.gpu->arguments) ready.arguments.push_back(by_name.at(name));
  }
  program_ = arrays.gpu().load(executable, std::move(launches));
}

void GpuKernels::upload() const {
  for (const auto& [argument, field] : fields()) arrays_.of(*field, argument->name).upload(*field, arrays_.team());
}

void GpuKernels::run() const {
  upload();
  program_->run();
  for (const auto& [argument, field] : fields()) {
    if (const auto overrun = arrays_.of(*field, argument->name).download(*field, arrays_.team()))
      throw Overrun(*overrun);
  }
}

}  // namespace stencilbench::inline device
