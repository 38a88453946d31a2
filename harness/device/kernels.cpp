#include "device/kernels.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "bundle/foreign_code.hpp"
#include "device/elf_image.hpp"
#include "device/toolchain.hpp"
#include "support/error.hpp"

namespace stencilbench::inline device {
namespace {

/// A word that starts with the value in its own type.
std::uint64_t stored_bits(ValueType type, double value) {
  std::uint64_t bits = 0;
  const auto store = [&](auto typed) { std::memcpy(&bits, &typed, sizeof typed); };
  if (type == ValueType::real) store(value);
  if (type == ValueType::integer) store(static_cast<std::int32_t>(value));
  if (type == ValueType::int64) store(static_cast<std::int64_t>(value));
  if (type == ValueType::boolean) store(static_cast<std::uint8_t>(value != 0));
  return bits;
}

}  // namespace

void* load_symbol(const std::filesystem::path& object, const std::string& name) {
  // Never closed: unloading the OpenMP runtime under its parked threads crashes.
  void* library = dlopen(object.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail("cannot load compiled code: {}", dlerror());
  void* symbol = dlsym(library, name.c_str());
  if (symbol == nullptr) fail("the compiled code has no extern \"C\" function '{}'", name);
  return symbol;
}

std::filesystem::path placed_object(const std::filesystem::path& object, std::optional<std::uint64_t> placement) {
  if (!placement) return object;
  // It stays open, as the loader knows a library by its path.
  const int descriptor = memfd_create("stencilbench-code", MFD_CLOEXEC);
  if (descriptor < 0) fail("cannot make a copy of compiled code: {}", std::strerror(errno));
  std::filesystem::path copy = fmt::format("/proc/self/fd/{}", descriptor);
  write_file(copy, moved_within_pages(read_file(object, largest_compiler_output), *placement));
  return copy;
}

Field& Temporaries::get(const Argument& argument, int ordinal, bool is_used_on_host) {
  // Past the placements of the call's own fields.
  const std::uint64_t placement = placement_ + call_.fields.size() + fields_.size();
  const auto [entry, added] = fields_.try_emplace({argument.type, to_string(argument.shape), ordinal}, argument.type,
                                                  argument.shape, call_.mesh->counts, call_.nlev(), placement);
  if (added && is_used_on_host) entry->second.poison(team_, fields_.size());
  return entry->second;
}

Binding::Binding(const Bundle& bundle, CallData& call, Temporaries& temporaries, const Scalars& scalars) {
  std::map<std::pair<ValueType, std::string>, int> temporaries_used;
  const bool on_host = bundle.backend == Backend::cpu || is_foreign(bundle);
  for (const Argument& argument : bundle.arguments) {
    if (argument.role == Role::scalar) {
      const double value = (scalars.contains(argument.name) ? scalars : call.scalars).at(argument.name);
      const std::uint64_t bits = stored_bits(argument.type, value);
      BoundScalar& bound = scalars_.emplace_back(BoundScalar{&argument, bits, bits});
      arguments_.push_back({argument.name.c_str(), &bound.passed, 0, 0, 0});
      continue;
    }
    const bool is_temporary = argument.role == Role::temporary;
    if (!is_temporary && call.find(argument.name) == nullptr)
      fail("it takes '{}', which this case does not have", argument.name);
    Field& field = is_temporary ? temporaries.get(
                                      argument, temporaries_used[{argument.type, to_string(argument.shape)}]++, on_host)
                                : *call.find(argument.name);
    const Layout& layout = field.layout();
    arguments_.push_back(
        {argument.name.c_str(), field.data(), layout.element_stride, layout.slot_stride, layout.level_stride});
    fields_.emplace_back(&argument, &field);
  }
}

CpuKernels::CpuKernels(const Executable& executable, CallData& call, Temporaries& temporaries, const Scalars& scalars)
    : Binding(executable.bundle, call, temporaries, scalars) {
  const std::filesystem::path object = placed_object(executable.object, executable.placement);
  for (const Launch& launch : executable.bundle.plan)
    kernels_.push_back(reinterpret_cast<sb_kernel>(load_symbol(object, launch.kernel)));
}

const Argument* Binding::changed_scalar() const {
  for (const BoundScalar& scalar : scalars_) {
    if (scalar.passed != scalar.original) return scalar.argument;
  }
  return nullptr;
}

void CpuKernels::run() const {
  for (std::size_t launch = 0; launch < kernels_.size(); ++launch) run(launch);
}

void CpuKernels::run(std::size_t launch) const {
  const sb_call call{arguments_.data(), static_cast<std::int32_t>(arguments_.size())};
  kernels_[launch](&call);
}

}  // namespace stencilbench::inline device
