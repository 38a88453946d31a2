#pragma once

#include "device/gpu_arrays.hpp"
#include "device/kernels.hpp"

namespace stencilbench::inline device {

/// A bundle loaded on a GPU, and bound to the copies of its fields.
class GpuKernels : public Binding {
 public:
  GpuKernels(const Executable& executable, CallData& call, Temporaries& temporaries, GpuArrays& arrays,
             const Scalars& scalars = {});

  /// Uploads every field, runs the plan and downloads them all. Throws a UserError if it wrote outside one.
  void run() const override;
  void upload() const;
  /// Works on whatever the device holds.
  GpuProgram& program() const { return *program_; }

 private:
  GpuArrays& arrays_;
  std::unique_ptr<GpuProgram> program_;
};

}  // namespace stencilbench::inline device
