#include "device/kernels.hpp"
#include "device/vendor/array_kernels.hpp"
#include "device/vendor/libraries.hpp"
#include "sample_kernels.hpp"
#include "testing/gpu_stand_ins.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

// `crowded` keeps 100 doubles alive, in a block so large that a thread cannot have the registers for them.
constexpr const char* demanding_kernels = R"(
extern "C" __global__ void __launch_bounds__(1024) crowded(volatile double* x) {
  double kept[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) kept[i] = x[threadIdx.x + 1024 * i];
#pragma unroll
  for (int i = 0; i < 100; ++i) x[threadIdx.x + 1024 * i] = kept[99 - i];
}
extern "C" __global__ void __launch_bounds__(64) sharing(double* x) {
  __shared__ double tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[63 - threadIdx.x];
}
)";

class VendorCompiler : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU_TOOLKIT(model_.backend()); }

  const GpuModel& model_ = gpu_model_named(GetParam());
  const bool is_nvidia_ = model_.vendor == GpuVendor::nvidia;
  const ScratchFolder folder_;
  const ScopedVariable cache_{"STENCILBENCH_CACHE", folder_ / "a cache"};
  const Compiler compiler_;
};

TEST_P(VendorCompiler, GivesTheFiguresAlsoFromTheCache) {
  const Bundle bundle = gpu_bundle(model_.name, std::string(sample_kernels) + demanding_kernels);
  EXPECT_THAT(compiler_.toolchain_of(bundle),
              ::testing::MatchesRegex(is_nvidia_ ? "NVRTC 1.\\..+" : "hipRTC [5-8]\\..+"));
  const Compiled compiled = compiler_.compile(bundle);
  ASSERT_EQ(compiled.log, "");
  ASSERT_EQ(compiled.kernels.size(), 4);
  const KernelResources& append = compiled.kernels[0];
  const KernelResources& crowded = compiled.kernels[1];
  EXPECT_EQ(append.kernel, "append");
  EXPECT_THAT(append.registers, AllOf(::testing::Gt(2), ::testing::Lt(32)));
  EXPECT_EQ(append.scalar_registers > 0, !is_nvidia_);
  EXPECT_EQ(append.spill_bytes + append.shared_bytes, 0);
  EXPECT_GE(4 * crowded.registers + crowded.spill_bytes, 800);
  EXPECT_GT(crowded.spill_bytes, 0);
  EXPECT_EQ(compiled.kernels[3].shared_bytes, 512);

  const Compiled again = Compiler().compile(bundle);
  EXPECT_EQ(again.seconds, 0);
  EXPECT_EQ(again.kernels, compiled.kernels);
}

TEST_P(VendorCompiler, ListsTheCodeAndPassesOnComplaints) {
  EXPECT_THAT(compiler_.assembly(gpu_bundle(model_.name, sample_kernels)),
              AllOf(HasSubstr(is_nvidia_ ? ".entry append(" : "append:"),
                    HasSubstr(is_nvidia_ ? "st.global" : "global_store")));
  EXPECT_THAT(user_error_of([&] { compiler_.build(gpu_bundle(model_.name, "\n__device__ int x = oops;"), "mine"); }),
              AllOf(HasSubstr("mine does not compile"), ::testing::ContainsRegex("sample.cu[:(]2"), HasSubstr("oops")));
}

TEST_P(VendorCompiler, TakesTheKernelsThatTimeOthers) {
  const std::string text = read_file(STENCILBENCH_SOURCE_DIR "/harness/device/embedded/timing_kernels.cu", 100'000);
  EXPECT_THAT(compiler_.assembly(gpu_bundle(model_.name, text)),
              ::testing::ContainsRegex(is_nvidia_ ? "%globaltimer" : "s_memrealtime|GET_REALTIME"));
}

TEST_P(VendorCompiler, TakesTheKernelsThatCheckArrays) {
  EXPECT_THAT(compiler_.assembly(array_kernels_bundle(model_.name)),
              ::testing::ContainsRegex(is_nvidia_ ? "(atom|red).global.add.u64" : "atomic_add"));
}

INSTANTIATE_TEST_SUITE_P(On, VendorCompiler, ::testing::Values("h100", "mi300a", "gfx1100"),
                         [](const auto& test) { return std::string(test.param); });

class StandInCompiler : public ::testing::Test {
 protected:
  const ScopedStandIns stand_ins_;
  const ScratchFolder folder_;
  const ScopedVariable cache_{"STENCILBENCH_CACHE", folder_.path()};
  const Bundle bundle_ = gpu_bundle("h100", sample_kernels);
};

TEST_F(StandInCompiler, BuildsEqualTextOnceForEachGpu) {
  const Bundle same = gpu_bundle("h100", sample_kernels);
  const Bundle older = gpu_bundle("a100", sample_kernels);
  const Bundle amd = gpu_bundle("mi300a", sample_kernels);
  std::size_t builds = 0;
  const auto built =
      Compiler().compile_all({&bundle_, &same, &older, &amd}, [&](std::size_t, std::size_t) { ++builds; });
  EXPECT_EQ(builds, 3);
  EXPECT_EQ(built[0].object, built[1].object);
  EXPECT_STREQ(static_cast<const char*>(load_symbol(built[2].object, "stand_in_architecture")), "sm_80");
  EXPECT_EQ(built[3].kernels.size(), 2);
}

TEST_F(StandInCompiler, ACrashOrMissingFiguresFailOneBundleAndCacheNothing) {
  const Compiler compiler;
  Bundle planned = bundle_;
  planned.plan = {{"append"}};
  const auto complaint_if_it = [&](const char* behaviour) {
    const ScopedVariable set("STAND_IN_COMPILER", behaviour);
    const Compiled compiled = compiler.compile(planned);
    EXPECT_EQ(compiled.object.empty(), !compiled.log.empty());
    return compiled.log;
  };
  EXPECT_THAT(complaint_if_it("crashes"), HasSubstr("NVRTC 0.0 crashed (Aborted)"));
  EXPECT_THAT(complaint_if_it("is silent"), HasSubstr("the plan launches 'append', but no extern \"C\" kernel"));
  EXPECT_EQ(complaint_if_it("works"), "");
}

TEST_F(StandInCompiler, RebuildsWhatIsDamaged) {
  const Compiled first = Compiler().compile(bundle_);
  const auto receipt = std::filesystem::path(first.object).replace_extension(".sum");
  std::string text = read_file(receipt, 10'000);
  write_file(receipt, text.replace(text.find("32 registers"), 2, "99"));
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder_.path())) {
    if (file.extension() == ".rtc") std::filesystem::resize_file(file, 100);
  }
  const Compiled second = Compiler().compile(bundle_);
  EXPECT_NE(second.seconds, 0);
  EXPECT_EQ(second.kernels, first.kernels);
}

TEST_F(StandInCompiler, SaysWhatIsMissingAndNeverFallsBack) {
  const ScopedVariable absent("STENCILBENCH_NVRTC", folder_ / "absent.so");
  EXPECT_THAT(missing_toolkit(Backend::cuda, "h100"), AllOf(HasSubstr("STENCILBENCH_NVRTC"), HasSubstr("absent.so")));
  const ScopedVariable another("STENCILBENCH_HIPRTC", stand_in_variables().at("STENCILBENCH_AMD_SMI"));
  EXPECT_THAT(missing_toolkit(Backend::hip, "mi300a"), HasSubstr("hiprtcVersion: the library has no such function"));
  EXPECT_THAT(missing_toolkit(Backend::hip, "h100"), HasSubstr("'hip' cannot compile for h100, which takes cuda"));
  EXPECT_EQ(Compiler().toolchain_of({.backend = Backend::emulated, .arch = "h100"}), "");

  const ScopedVariable unset("STENCILBENCH_HIPRTC", "");
  EXPECT_THAT(user_error_of([] { fail_without(VendorLibrary::hiprtc, {"libhiprtc.so.6: cannot open shared object"}); }),
              HasSubstr("hipRTC is not installed: run scripts/gpu-toolkits.sh"));
}

TEST_F(StandInCompiler, LooksInTheUsualFoldersAndTakesHip5Last) {
  const ScopedVariable unset("STENCILBENCH_HIPRTC", "");
  const ScopedVariable rocm("ROCM_PATH", folder_ / "rocm");
  const ScopedVariable conda("CONDA_PREFIX", folder_ / "conda");
  const ScopedVariable data("XDG_DATA_HOME", folder_ / "data");
  const std::vector<std::string> in_order = {
      folder_ / "rocm/lib64/libhiprtc.so.6", folder_ / "conda/lib/libhiprtc.so.7",
      folder_ / "data/stencilbench/toolkits/hiprtc/lib/libhiprtc.so.6", folder_ / "rocm/lib/libhiprtc.so.5"};
  for (const std::string& file : in_order) write_file(file, "");
  std::vector<std::string> candidates = library_candidates(VendorLibrary::hiprtc);
  EXPECT_EQ(candidates[0], "libhiprtc.so.7");
  std::erase_if(candidates, [&](const std::string& file) { return !file.starts_with(folder_.path().string()); });
  EXPECT_EQ(candidates, in_order);
}

}  // namespace
}  // namespace stencilbench
