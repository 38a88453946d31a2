#include "device/gpu_kernels.hpp"

#include "bundle/launch_plan.hpp"
#include "support/error.hpp"

namespace stencilbench::inline device {

GpuKernels::GpuKernels(const Executable& executable, CallData& call, Temporaries& temporaries, GpuArrays& arrays,
                       const Scalars& scalars)
    : Binding(executable.bundle, call, temporaries, scalars), arrays_(arrays) {
  std::map<std::string, KernelArgument> by_name;
  for (const auto& [argument, field] : fields()) by_name[argument->name] = arrays.of(*argument, *field).as(*argument);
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
  for (const auto& [argument, field] : fields()) {
    if (argument->role == Role::temporary) arrays.of(*argument, *field).poison();
  }
}

bool GpuKernels::restore() const {
  bool is_whole = true;
  for (const auto& [argument, field] : fields()) {
    if (argument->role != Role::temporary && !arrays_.of(*argument, *field).restore()) is_whole = false;
  }
  return is_whole;
}

void GpuKernels::upload() const {
  for (const auto& [argument, field] : fields()) {
    GpuArray& array = arrays_.of(*argument, *field);
    if (argument->role != Role::temporary && !array.first_sum()) array.upload(*field, arrays_.team());
  }
}

void GpuKernels::scramble_temporaries() const {
  for (const auto& [argument, field] : fields()) {
    if (argument->role == Role::temporary) arrays_.of(*argument, *field).scramble();
  }
}

void GpuKernels::run() const {
  upload();
  Downloaded downloaded;
  run(downloaded);
}

bool GpuKernels::run(Downloaded& downloaded) const {
  for (const auto& [argument, field] : fields()) {
    if (argument->is_output()) arrays_.of(*argument, *field).keep_first_values();
  }
  program_->run();
  bool kept_inputs = true;
  for (const auto& [argument, field] : fields()) {
    const GpuArray& array = arrays_.of(*argument, *field);
    const sb::Fingerprint print = array.fingerprint();
    const bool is_input = !argument->is_output() && argument->role != Role::temporary;
    const bool is_changed_input = is_input && print.sum != array.first_sum();
    kept_inputs &= !is_changed_input;
    if (print.damage == 0 && !is_changed_input) continue;
    // Only the host can name the place.
    if (const auto overrun = array.download(*field, arrays_.team())) throw Overrun(*overrun);
  }
  download_outputs(downloaded);
  return kept_inputs;
}

void GpuKernels::download_outputs(Downloaded& downloaded) const {
  for (const auto& [argument, field] : fields()) {
    if (!argument->is_output()) continue;
    const GpuArray& array = arrays_.of(*argument, *field);
    const std::uint64_t sum = array.fingerprint().sum;
    if (downloaded.contains(argument->name) && downloaded.at(argument->name) == sum) continue;
    array.download(*field, arrays_.team());
    downloaded[argument->name] = sum;
  }
}

}  // namespace stencilbench::inline device
