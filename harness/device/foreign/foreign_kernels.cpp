#include "device/foreign/foreign_kernels.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "device/foreign/toolchain.hpp"
#include "support/error.hpp"

namespace stencilbench::inline device {

ForeignKernels::ForeignKernels(const Executable& executable, CallData& call, Temporaries& temporaries,
                               ForeignArrays& arrays, const Scalars& scalars)
    : Binding(executable.bundle, call, temporaries, scalars),
      own_arrays_(arrays.team(), executable.placement.value_or(0)),
      arrays_(is_called_in_python(executable.bundle) ? own_arrays_ : arrays) {
  const ForeignCode code = foreign_code_of(executable.bundle);
  Scalars values = scalars;
  values.insert(call.scalars.begin(), call.scalars.end());
  bind_copies(code);
  if (is_called_in_python(executable.bundle)) {
    python_ = std::make_unique<PythonCall>(executable.bundle, copies_, values, arrays.team());
    return;
  }
  const std::filesystem::path file =
      executable.object.parent_path() / static_cast<const char*>(load_symbol(executable.object, "sb_library"));
  const ForeignLibrary library(placed_object(file, executable.placement), arrays.team());
  if (arrays.on_gpu() != nullptr) {
    const bool has_probe = code.directives == Directives::openacc && !code.sources.empty();
    program_ =
        arrays.on_gpu()->gpu().load_routine([this] { routine_.call(); }, executable.bundle.arch, has_probe ? file : "");
  }
  load_copies();

  const auto bind = [&](const ForeignRoutine& routine, const char* caller) {
    BoundRoutine bound = bind_parameters(routine, values);
    bound.caller = reinterpret_cast<ForeignCaller>(load_symbol(executable.object, caller));
    if (!routine.symbols.empty()) bound.routine = library.routine(routine.symbols);
    return bound;
  };
  handle_ = std::bit_cast<void*>(bind(code.set_up, "sb_call_set_up").call());
  if (code.has_handle && handle_ == nullptr) fail("{} failed: it gave no handle", code.set_up.symbols.at(0));
  if (code.has_handle) give_workspaces(library, executable.object, bind_parameters(code.set_up, values));
  routine_ = bind(code.routine, "sb_call_routine");
  tear_down_ = bind(code.tear_down, "sb_call_tear_down");
  if (tear_down_.routine != nullptr) tear_down_name_ = code.tear_down.symbols[0];
}

void ForeignKernels::give_workspaces(const ForeignLibrary& library, const std::filesystem::path& caller,
                                     const BoundRoutine& set_up) {
  static const Argument workspace{"its workspace", Role::temporary};
  for (const std::string storage : {"Default", "CPU_Heap", "CPU_Pinned", "CPU_ThreadLocal", "GPU_Global"}) {
    // Both take what the set-up does, after the handle and for the second the address.
    const auto call_with = [&](std::initializer_list<void*> first, const std::string& function, const char* role) {
      BoundRoutine bound = set_up;
      bound.pointers.insert(bound.pointers.begin(), first);
      bound.values.insert(bound.values.begin(), first.size(), 0);
      bound.caller = reinterpret_cast<ForeignCaller>(load_symbol(caller, role));
      bound.routine = library.routine({function + storage});
      return bound.call();
    };
    if (!library.exports("__dace_set_external_memory_" + storage)) continue;
    const std::int64_t bytes = call_with({handle_}, "__dace_get_external_memory_size_", "sb_call_workspace_size");
    if (bytes < 0) fail("it asks for a workspace of {} bytes", bytes);
    // The storage's name keeps two workspaces of one size apart.
    const ForeignArray array{.argument = storage, .size = bytes / std::int64_t{sizeof(double)} + 1};
    ForeignCopy& copy = *copies_.emplace_back(&arrays_.of(array, &workspace, nullptr));
    copied_fields_.emplace_back(&workspace, &copy.memory());
    load_copy(copy);
    call_with({handle_, storage == "GPU_Global" ? address_of(copy) : copy.values()}, "__dace_set_external_memory_",
              "sb_call_set_workspace");
  }
}

ForeignKernels::~ForeignKernels() { tear_down_.call(); }

std::optional<std::string> ForeignKernels::tear_down() {
  const std::intptr_t status = std::exchange(tear_down_, {}).call();
  if (status == 0) return std::nullopt;
  return fmt::format("{} reported a failure, with the status {}", tear_down_name_, status);
}

void ForeignKernels::bind_copies(const ForeignCode& code) {
  for (const ForeignArray& array : code.arrays) {
    if (array.argument.empty()) {
      copies_.push_back(&arrays_.of(array, nullptr, nullptr));
      continue;
    }
    const auto bound = std::find_if(fields().begin(), fields().end(),
                                    [&](const auto& entry) { return entry.first->name == array.argument; });
    if (bound == fields().end()) fail("it takes '{}', which is not among its bundle's arguments", array.argument);
    copies_.push_back(&arrays_.of(array, bound->first, bound->second));
    copied_fields_.emplace_back(bound->first, &copies_.back()->memory());
  }
}

void* ForeignKernels::address_of(ForeignCopy& copy) const {
  if (arrays_.on_gpu() == nullptr) return copy.values();
  const DeviceAddress start = on_gpu(copy).as({}).bits;
  return std::bit_cast<void*>(start + copy.lead_bytes());
}

ForeignKernels::BoundRoutine ForeignKernels::bind_parameters(const ForeignRoutine& routine,
                                                             const Scalars& scalars) const {
  BoundRoutine bound;
  for (const ForeignParameter& parameter : routine.parameters) {
    void*& pointer = bound.pointers.emplace_back();
    double& value = bound.values.emplace_back(parameter.value);
    switch (parameter.kind) {
      case ForeignParameter::Kind::array:
        pointer = static_cast<std::byte*>(address_of(*copies_[parameter.array])) +
                  static_cast<std::int64_t>(value) * size_of(container_of(parameter.type));
        break;
      case ForeignParameter::Kind::handle: pointer = handle_; break;
      case ForeignParameter::Kind::constant: break;
      case ForeignParameter::Kind::scalar:
        if (!scalars.contains(parameter.scalar))
          fail("it takes '{}', which the stencil does not have", parameter.scalar);
        value += scalars.at(parameter.scalar);
        break;
    }
  }
  return bound;
}

void ForeignKernels::load_copy(ForeignCopy& copy) const {
  if (arrays_.on_gpu() == nullptr) return copy.load(arrays_.team());
  GpuArray& array = on_gpu(copy);
  if (!copy.is_scratch() && array.restore()) return;
  copy.load(arrays_.team());
  array.upload(copy.memory(), arrays_.team());
  copy.sum_on_gpu = array.first_sum();
}

void ForeignKernels::load_copies() const {
  for (ForeignCopy* copy : copies_) load_copy(*copy);
}

bool ForeignKernels::download(ForeignCopy& copy) const {
  if (arrays_.on_gpu() == nullptr) return true;
  const std::uint64_t sum = on_gpu(copy).fingerprint().sum;
  if (std::exchange(copy.sum_on_gpu, sum) == sum) return false;
  if (on_gpu(copy).download(copy.memory(), arrays_.team())) throw Overrun(fmt::format("far outside {}", copy.name()));
  return true;
}

void ForeignKernels::fetch_outputs() const {
  for (ForeignCopy* copy : copies_) {
    if (!copy->is_output()) continue;
    download(*copy);
    copy->store(arrays_.team());
  }
}

void ForeignKernels::run() const {
  load_copies();
  for (ForeignCopy* copy : copies_) {
    if (arrays_.on_gpu() != nullptr && copy->is_writable()) on_gpu(*copy).keep_first_values();
  }
  program_ ? program_->run() : call();
  fetch_outputs();
  for (ForeignCopy* copy : copies_) {
    if (copy->is_output() || download(*copy)) copy->require_unharmed(arrays_.team());
  }
}

}  // namespace stencilbench::inline device
