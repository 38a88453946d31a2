#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "device/gpu_arrays.hpp"
#include "device/kernels.hpp"

namespace stencilbench::inline device {

/// By name, the sums in the fingerprints of the outputs that have been downloaded into a call's fields.
using Downloaded = std::map<std::string, std::uint64_t>;

/// A bundle loaded on a GPU, and bound to the copies of its fields. Its temporaries start poisoned, and only there.
class GpuKernels : public Binding {
 public:
  GpuKernels(const Executable& executable, CallData& call, Temporaries& temporaries, GpuArrays& arrays,
             const Scalars& scalars = {});

  /// upload(), and then the same as below, with nothing downloaded yet.
  void run() const override;
  /// Runs the plan on first values, and downloads the outputs that the host lacks. Returns false if it changed an
  /// input, which then comes down too. Throws an Overrun if it wrote outside an array.
  bool run(Downloaded& downloaded) const;
  /// Gives the arrays their first values again. Returns false if some need upload() for that.
  bool restore() const;
  /// Uploads the fields and tables whose arrays have no first values.
  void upload() const;
  void scramble_temporaries() const;
  /// Those that the host lacks.
  void download_outputs(Downloaded& downloaded) const;
  /// Works on whatever the device holds.
  GpuProgram& program() const { return *program_; }

 private:
  GpuArrays& arrays_;
  std::unique_ptr<GpuProgram> program_;
};

}  // namespace stencilbench::inline device
