#pragma once

#include "device/compiler.hpp"
#include "support/process.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

/// Why the program cannot compile for that GPU with that back end, or "".
inline std::string missing_toolkit(Backend backend, const std::string& arch) {
  try {
    Compiler().toolchain_of({.backend = backend, .arch = arch});
  } catch (const UserError& error) {
    return error.what();
  }
  return "";
}

/// By the variable that names it, or else by the script that installs it. The code under test has no say.
inline bool has_gpu_toolkit(Backend backend) {
  const auto has = [](const char* toolkit, const char* variable) {
    return !environment_variable(variable).empty() ||
           run_process({STENCILBENCH_SOURCE_DIR "/scripts/gpu-toolkits.sh", "--check", toolkit}, {}).succeeded();
  };
  if (backend == Backend::cuda) return has("nvrtc", "STENCILBENCH_NVRTC");
  return backend == Backend::hip ? has("hiprtc", "STENCILBENCH_HIPRTC") : has("openacc", "STENCILBENCH_ACC_CXX");
}

/// Where the script puts conda-forge's HIP libraries.
inline std::filesystem::path conda_hip_folder() {
  const std::string data = environment_variable("XDG_DATA_HOME");
  return (data.empty() ? environment_variable("HOME") + "/.local/share" : data) + "/stencilbench/toolkits/hiprtc/lib";
}

/// Ends the test unless `reason` is "". It is skipped, or fails if STENCILBENCH_REQUIRE_GPU_TOOLKITS is set.
#define SKIP_IF_MISSING(reason)                                                      \
  if (const std::string what_is_missing = (reason); !what_is_missing.empty()) {      \
    if (std::getenv("STENCILBENCH_REQUIRE_GPU_TOOLKITS") != nullptr)                 \
      FAIL() << "STENCILBENCH_REQUIRE_GPU_TOOLKITS is set, but " << what_is_missing; \
    GTEST_SKIP() << what_is_missing;                                                 \
  }

#define SKIP_WITHOUT_GPU_TOOLKIT(backend)                  \
  SKIP_IF_MISSING(::stencilbench::has_gpu_toolkit(backend) \
                      ? ""                                 \
                      : "the compiler for " + name_of(backend) + " is missing: run scripts/gpu-toolkits.sh")

}  // namespace stencilbench
