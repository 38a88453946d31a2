#pragma once

#include "device/compiler.hpp"

namespace stencilbench {

/// Kernel text in sample.cu, which can include "factor.h".
inline Bundle gpu_bundle(const std::string& arch, const std::string& text) {
  return {.backend = gpu_model_named(arch).backend(),
          .arch = arch,
          .files = {{"sample.cu", text}, {"factor.h", "constexpr int factor = FACTOR;\n"}},
          .source = "sample.cu",
          .flags = {"-std=c++17", "-DFACTOR=10"}};
}

/// `append` puts a digit behind each value, so the values show in what order the launches ran.
inline constexpr const char* sample_kernels = R"(#include "factor.h"
extern "C" __global__ void __launch_bounds__(64) append(double* __restrict__ values, int count, double digit, bool skip) {
  const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const int i = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * block);
  if (i < count && !skip) values[i] = factor * values[i] + digit;
}
extern "C" __global__ void __launch_bounds__(64) idle() {}
)";

}  // namespace stencilbench
