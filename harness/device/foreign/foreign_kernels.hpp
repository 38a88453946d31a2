#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/foreign/arrays.hpp"
#include "device/foreign/library.hpp"
#include "device/foreign/python_call.hpp"
#include "device/kernels.hpp"

namespace stencilbench::inline device {

/// Foreign code, loaded, set up, and bound to copies of the call's fields in its own layout.
class ForeignKernels : public Binding {
 public:
  /// The copies get the values that the call's fields have now.
  ForeignKernels(const Executable& executable, CallData& call, Temporaries& temporaries, ForeignArrays& arrays,
                 const Scalars& scalars = {});
  ~ForeignKernels() override;

  /// Converts every field, calls the routine, and converts the outputs back. Throws a UserError if it wrote elsewhere.
  /// On a GPU, the fields keep the values that they had when it was set up.
  void run() const override;
  /// Calls the routine on whatever the copies hold, and does nothing else. On a GPU, program() takes its place.
  void call() const { python_ ? python_->call() : static_cast<void>(routine_.call()); }
  GpuProgram& program() const { return *program_; }
  /// As fields(), but with the memory that the routine works on.
  const std::vector<std::pair<const Argument*, Field*>>& copies() const { return copied_fields_; }
  /// Gives the call's outputs the values of their copies.
  void fetch_outputs() const;
  /// What went wrong, if anything did. The destructor does it otherwise.
  std::optional<std::string> tear_down();

 private:
  struct BoundRoutine {
    std::intptr_t (*caller)(void*, void* const*, const double*) = nullptr;
    void* routine = nullptr;
    std::vector<void*> pointers;
    std::vector<double> values;

    std::intptr_t call() const { return routine == nullptr ? 0 : caller(routine, pointers.data(), values.data()); }
  };

  void bind_copies(const ForeignCode& code);
  void* address_of(ForeignCopy& copy) const;
  BoundRoutine bind_parameters(const ForeignRoutine& routine, const Scalars& scalars) const;
  /// DaCe leaves the memory of temporaries to its caller if it is told to.
  void give_workspaces(const ForeignLibrary& library, const std::filesystem::path& caller, const BoundRoutine& set_up);
  void load_copy(ForeignCopy& copy) const;
  void load_copies() const;
  GpuArray& on_gpu(ForeignCopy& copy) const { return arrays_.on_gpu()->of(copy.memory(), copy.name()); }
  /// Brings a copy from the GPU, if there is one. Returns false if the host is known to have these bytes already.
  bool download(ForeignCopy& copy) const;

  /// For a call in Python, which shares its copies with that process and with no other implementation.
  ForeignArrays own_arrays_;
  ForeignArrays& arrays_;
  /// In the order of ForeignCode::arrays, and then the workspaces.
  std::vector<ForeignCopy*> copies_;
  std::vector<std::pair<const Argument*, Field*>> copied_fields_;
  void* handle_ = nullptr;
  BoundRoutine routine_;
  BoundRoutine tear_down_;
  std::string tear_down_name_;
  std::unique_ptr<GpuProgram> program_;
  std::unique_ptr<PythonCall> python_;
};

}  // namespace stencilbench::inline device
