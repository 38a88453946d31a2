// The stand-ins of tests/stand_ins: an H100 and an MI300A that run kernels without barriers on the host.
// tests/stand_ins/README.md lists the STAND_IN_* variables that change them.
#pragma once

#include <list>
#include <map>
#include <string>

#include "testing/scoped_variable.hpp"

namespace stencilbench {

/// The variables that put a stand-in in place of each vendor's compiler and driver.
inline std::map<std::string, std::string> stand_in_variables() {
  const std::string built = STENCILBENCH_STAND_INS;
  return {{"STENCILBENCH_NVRTC", built + "/libstand_in_rtc.so"},
          {"STENCILBENCH_HIPRTC", built + "/libstand_in_rtc.so"},
          {"STENCILBENCH_CUDA_DRIVER", built + "/libstand_in_cuda.so"},
          {"STENCILBENCH_HIP_RUNTIME", built + "/libstand_in_hip.so"},
          {"STENCILBENCH_AMD_SMI", built + "/libstand_in_amd_smi.so"},
          {"STENCILBENCH_KFD_NODES", built + "/no-nodes"},
          {"STENCILBENCH_ACC_CXX", STENCILBENCH_SOURCE_DIR "/tests/stand_ins/openacc/c++.sh"}};
}

/// The CUDA stand-in that GCC's real libgomp finds too, once it is loaded.
inline constexpr const char* stand_in_for_libgomp = STENCILBENCH_STAND_INS "/libstand_in_libcuda.so";

/// The variables as shell words, to go before a command.
inline std::string stand_in_environment() {
  std::string words;
  for (const auto& [name, value] : stand_in_variables()) words.append(name).append("='").append(value).append("' ");
  return words;
}

/// Sets them, for this process and its children, until the end of the scope.
class ScopedStandIns {
 public:
  ScopedStandIns() {
    for (const auto& [name, value] : stand_in_variables()) variables_.emplace_back(name, value);
  }

 private:
  std::list<ScopedVariable> variables_;
};

}  // namespace stencilbench
