// Our prototypes and constants are written by hand, so they are compiled here beside the vendors' own.

#include "device/toolchain.hpp"
#include "device/vendor/cxx_library.hpp"
#include "device/vendor/driver.hpp"
#include "support/process.hpp"
#include "testing/gpu_toolkits.hpp"
#include "testing/scoped_variable.hpp"

namespace stencilbench {
namespace {

// Two functions can stand for each other if each parameter is passed alike, and points to something of the same size.
constexpr const char* prototype_checks = R"(
#include <string_view>
#include <type_traits>
#include "device/vendor/driver_functions.hpp"
#define main rtc_main
#include "device/embedded/rtc.cpp"
using namespace stencilbench;

template <class Ours, class Theirs> constexpr bool alike() {
  using Target = std::remove_pointer_t<Ours>;
  if constexpr (sizeof(Ours) != sizeof(Theirs) || std::is_floating_point_v<Ours> != std::is_floating_point_v<Theirs>)
    return false;
  else if constexpr (!std::is_pointer_v<Ours>) return true;
  else if constexpr (!std::is_pointer_v<Theirs>) return false;
  else if constexpr (std::is_void_v<Target>) return true;
  else return alike<Target, std::remove_pointer_t<Theirs>>();
}
template <class R, class... Ours> struct Matcher {
  template <class S, class... Theirs> static constexpr bool accepts(S (*)(Theirs...)) {
    return alike<R, S>() && (alike<Ours, Theirs>() && ...);
  }
};
template <class R, class... Ours> Matcher<R, Ours...> matcher(R (*)(Ours...));
#define SAME(ours, theirs) static_assert(decltype(matcher(std::add_pointer_t<ours>()))::accepts(theirs), #theirs);
#define SPELLED(name) std::string_view(#name)
#define EXPANDED(name) SPELLED(name)
#define SAME_COMPILER(prefix) \
  SAME(Version, prefix##Version) SAME(CreateProgram, prefix##CreateProgram) \
  SAME(CompileProgram, prefix##CompileProgram) SAME(DestroyProgram, prefix##DestroyProgram) \
  SAME(GetErrorString, prefix##GetErrorString) SAME(GetSize, prefix##GetProgramLogSize) \
  SAME(GetBytes, prefix##GetProgramLog)
)";

constexpr const char* cuda_checks = R"(
#include <cuda.h>
#include <nvrtc.h>
// A name that the header replaces is an older version of the function. That of cuEventElapsedTime is as good.
#define ONE(member, name, parameters) SAME(int parameters, name)
#define SHARED(member, name, hip, parameters) SAME(int parameters, name) \
  static_assert(EXPANDED(name) == #name || std::string_view(#name) == "cuEventElapsedTime", #name);
STENCILBENCH_SHARED_DRIVER_FUNCTIONS(SHARED)
STENCILBENCH_CUDA_DRIVER_FUNCTIONS(ONE)
SAME_COMPILER(nvrtc)
SAME(GetSize, nvrtcGetCUBINSize) SAME(GetBytes, nvrtcGetCUBIN) SAME(GetSize, nvrtcGetPTXSize) SAME(GetBytes, nvrtcGetPTX)
static_assert(CUDA_SUCCESS == 0 && NVRTC_SUCCESS == 0 && CU_EVENT_DEFAULT == 0);
static_assert(driver_constant::out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(driver_constant::no_device == CUDA_ERROR_NO_DEVICE);
static_assert(driver_constant::non_blocking_stream == CU_STREAM_NON_BLOCKING);
static_assert(driver_constant::event_without_time == CU_EVENT_DISABLE_TIMING);
static_assert(driver_constant::mapped_memory == CU_MEMHOSTALLOC_DEVICEMAP);
static_assert(cuda_constant::clock_khz == CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
static_assert(cuda_constant::units == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(cuda_constant::l2_bytes == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
static_assert(cuda_constant::major_capability == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(cuda_constant::minor_capability == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
)";

constexpr const char* hip_checks = R"(
#define __HIP_PLATFORM_AMD__
// Leaves out the C++ overloads.
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#define ONE(member, name, parameters) SAME(int parameters, name)
#define SHARED(member, cuda, name, parameters) SAME(int parameters, name)
STENCILBENCH_SHARED_DRIVER_FUNCTIONS(SHARED)
STENCILBENCH_HIP_DRIVER_FUNCTIONS(ONE)
SAME(HipGetErrorName, hipGetErrorName)
SAME_COMPILER(hiprtc)
SAME(GetSize, hiprtcGetCodeSize) SAME(GetBytes, hiprtcGetCode)
static_assert(hipSuccess == 0 && HIPRTC_SUCCESS == 0 && hipEventDefault == 0);
static_assert(sizeof(hipDeviceProp_t) <= hip_properties_bytes && sizeof(hipDeviceProp_t::name) == 256);
static_assert(driver_constant::out_of_memory == hipErrorOutOfMemory);
static_assert(driver_constant::no_device == hipErrorNoDevice);
static_assert(driver_constant::invalid_value == hipErrorInvalidValue);
static_assert(driver_constant::non_blocking_stream == hipStreamNonBlocking);
static_assert(driver_constant::event_without_time == hipEventDisableTiming);
static_assert(driver_constant::mapped_memory == hipHostMallocMapped);
static_assert(hip_constant::invalid_device == hipErrorInvalidDevice);
static_assert(hip_constant::coherent_memory == hipHostMallocCoherent);
static_assert(hip_constant::clock_khz == hipDeviceAttributeClockRate);
static_assert(hip_constant::l2_bytes == hipDeviceAttributeL2CacheSize);
static_assert(hip_constant::units == hipDeviceAttributeMultiprocessorCount);
#if __has_include(<hsa/hsa_ext_amd.h>)
#include <hsa/hsa_ext_amd.h>
SAME(HsaGetAgentInfo, hsa_agent_get_info)
static_assert(hsa_constant::device_type == HSA_AGENT_INFO_DEVICE && hsa_constant::gpu == HSA_DEVICE_TYPE_GPU);
static_assert(hsa_constant::pci_location == HSA_AMD_AGENT_INFO_BDFID);
static_assert(hsa_constant::pci_domain == HSA_AMD_AGENT_INFO_DOMAIN);
#endif
#if HIP_VERSION_MAJOR >= 6
static_assert(hip_constant::event_without_system_fence == hipEventDisableSystemFence);
static_assert(hip_constant::wall_clock_khz == hipDeviceAttributeWallClockRate);
#else
static_assert(hip_constant::wall_clock_khz == hipDeviceAttributeFineGrainSupport + 1);
#endif
#if HIP_VERSION_MAJOR == 7
static_assert(hip_constant::chiplets == hipDeviceAttributeNumberOfXccs);
#endif
)";

/// The first folder of headers that has this one, or "".
std::string folder_with(const char* header, const char* variable, const char* usual_root) {
  for (const std::string& root : {environment_variable(variable), std::string(usual_root),
                                  environment_variable("CONDA_PREFIX"), std::string("/usr")}) {
    if (!root.empty() && exists(std::filesystem::path(root) / "include" / header)) return root + "/include";
  }
  return "";
}

std::string complaint_about(const std::string& checks, const std::string& headers) {
  const ScratchFolder folder;
  write_file(folder / "checks.cpp", prototype_checks + checks);
  const std::string ours = STENCILBENCH_SOURCE_DIR "/harness";
  std::vector<std::string> command = Compiler().command();
  // A compiler with a C library of its own, such as conda's, must not get the host's in its place.
  const std::string theirs = (headers == "/usr/include" ? "-idirafter" : "-I") + headers;
  command.insert(command.end(), {"-std=c++17", "-w", "-I" + ours, theirs, "-S", "checks.cpp"});
  return run_compiler(command, "the compiler", folder, "checks.s");
}

TEST(VendorHeaders, OfCudaAgreeWithOurs) {
  const std::string headers = folder_with("nvrtc.h", "CUDA_HOME", "/usr/local/cuda");
  // They are not among what scripts/gpu-toolkits.sh installs.
  if (headers.empty()) GTEST_SKIP() << "no CUDA toolkit with cuda.h and nvrtc.h is installed";
  EXPECT_EQ(complaint_about(cuda_checks, headers), "");
  EXPECT_THAT(complaint_about(cuda_checks + std::string("SAME(int(int*, int), cuDeviceTotalMem)"), headers),
              HasSubstr("cuDeviceTotalMem"));
}

TEST(VendorHeaders, OfHipAgreeWithOurs) {
  const std::string headers = folder_with("hip/hip_runtime_api.h", "ROCM_PATH", "/opt/rocm");
  SKIP_IF_MISSING(headers.empty() ? "the HIP headers are not installed: run scripts/gpu-toolkits.sh" : "");
  EXPECT_EQ(complaint_about(hip_checks, headers), "");
  EXPECT_THAT(complaint_about(hip_checks + std::string("SAME(int(DriverHandle*, int), hipMalloc)"), headers),
              HasSubstr("hipMalloc"));
}

TEST(VendorLibraries, OfCudaHaveAllOurFunctions) {
  const std::string stub = folder_with("cuda.h", "CUDA_HOME", "/usr/local/cuda") + "/../lib64/stubs/libcuda.so";
  if (!std::filesystem::exists(stub)) GTEST_SKIP() << "no CUDA toolkit with a stub of the driver is installed";
  const ScopedVariable chosen("STENCILBENCH_CUDA_DRIVER", stub);
  EXPECT_THAT(user_error_of([] { Driver(GpuVendor::nvidia).initialize(0); }), HasSubstr("cuInit failed with"));
}

TEST(VendorLibraries, OfHipHaveAllOurFunctions) {
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::hip);
  // In a new process, which starts with the C++ library that the program would restart with.
  const ScopedVariable preloaded("LD_PRELOAD", cxx_library_for_hip());
  const ScopedVariable sanitizer("ASAN_OPTIONS", "verify_asan_link_order=0");
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto use = [] {
    const Driver driver(GpuVendor::amd);
    if (driver.find_symbol("hsa_iterate_agents") != nullptr) driver.check("hipMalloc", driver_constant::out_of_memory);
  };
  EXPECT_EXIT((std::fputs(user_error_of(use).c_str(), stderr), std::_Exit(0)), ::testing::ExitedWithCode(0),
              "hipMalloc failed with hipErrorOutOfMemory .2.");
}

}  // namespace
}  // namespace stencilbench
