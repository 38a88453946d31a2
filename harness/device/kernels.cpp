#include "device/kernels.hpp"

#include <dlfcn.h>

#include "support/error.hpp"

namespace stencilbench {

void* load_symbol(const std::filesystem::path& object, const std::string& name) {
  // Never closed: unloading the OpenMP runtime under its parked threads crashes.
  void* library = dlopen(object.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail("cannot load compiled code: {}", dlerror());
  void* symbol = dlsym(library, name.c_str());
  if (symbol == nullptr) fail("the compiled code has no extern \"C\" function '{}'", name);
  return symbol;
}

Field& Temporaries::get(const Argument& argument, int ordinal) {
  // Past the placements of the call's own fields.
  const std::uint64_t placement = placement_ + call_.fields.size() + fields_.size();
  const auto [entry, added] = fields_.try_emplace({argument.type, to_string(argument.shape), ordinal}, argument.type,
                                                  argument.shape, call_.mesh->counts, call_.nlev(), placement);
  if (added) entry->second.poison(team_);
  return entry->second;
}

BoundKernels::BoundKernels(const Executable& executable, CallData& call, Temporaries& temporaries,
                           const Scalars& scalars) {
  std::map<std::pair<ValueType, std::string>, int> temporaries_used;
  for (const Argument& argument : executable.bundle.arguments) {
    if (argument.role == Role::scalar) {
      const double value = (scalars.contains(argument.name) ? scalars : call.scalars).at(argument.name);
      ScalarValue& stored = scalars_.emplace_back(ScalarValue{value});
      if (argument.type == ValueType::integer) stored.integer = static_cast<std::int32_t>(value);
      if (argument.type == ValueType::boolean) stored.boolean = value != 0 ? 1 : 0;
      arguments_.push_back({argument.name.c_str(), &stored, 0, 0, 0});
      continue;
    }
    const bool is_temporary = argument.role == Role::temporary;
    if (!is_temporary && !call.fields.contains(argument.name))
      fail("it takes '{}', which this case does not have", argument.name);
    Field& field = is_temporary
                       ? temporaries.get(argument, temporaries_used[{argument.type, to_string(argument.shape)}]++)
                       : call.fields.at(argument.name);
    const Layout& layout = field.layout();
    arguments_.push_back(
        {argument.name.c_str(), field.data(), layout.element_stride, layout.slot_stride, layout.level_stride});
    fields_.emplace_back(&argument, &field);
  }
  for (const Launch& launch : executable.bundle.plan)
    kernels_.push_back(reinterpret_cast<sb_kernel>(load_symbol(executable.object, launch.kernel)));
}

void BoundKernels::run() const {
  for (std::size_t launch = 0; launch < kernels_.size(); ++launch) run(launch);
}

void BoundKernels::run(std::size_t launch) const {
  const sb_call call{arguments_.data(), static_cast<std::int32_t>(arguments_.size())};
  kernels_[launch](&call);
}

}  // namespace stencilbench
