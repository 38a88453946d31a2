// GCC's real libgomp and its nvptx plugin, on the stand-in CUDA driver.

#include <algorithm>

#include "device/gpu_kernels.hpp"
#include "measure/inputs/inputs.hpp"
#include "measure/validation/reference.hpp"
#include "mesh/grid.hpp"
#include "stand_in_device.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

/// The driver calls between the two events of one sample.
struct TimedCalls {
  int count(const std::string& start) const {
    return static_cast<int>(
        std::count_if(lines.begin(), lines.end(), [&](const std::string& line) { return line.starts_with(start); }));
  }

  std::vector<std::string> lines;
};

class RealLibgomp : public ::testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU_TOOLKIT(Backend::openacc);
    if (Compiler().toolchain_of({.backend = Backend::openacc, .arch = "h100"}).starts_with("nvc++"))
      GTEST_SKIP() << "the OpenACC compiler is not GCC";
    gpu_ = open_device(GpuVendor::nvidia, 0);
  }

  static TimedCalls last_sample() {
    const std::string trace =
        reinterpret_cast<const char* (*)()>(load_symbol(stand_in_for_libgomp, "stand_in_trace"))();
    const std::size_t stop = trace.rfind("\ncuEventRecord");
    const std::size_t start = trace.find('\n', trace.rfind("<time>", stop)) + 1;
    return {split(trace.substr(start, stop - start), '\n')};
  }

  /// Triples two values with the given directives, and returns the calls that the clock saw.
  TimedCalls time_scaling(const std::string& clauses) const {
    Bundle bundle =
        bundle_of_source("scale.cpp",
                         "#include \"stencilbench_abi.h\"\nextern \"C\" void reference(const sb_call* call) {\n"
                         "struct { double* x; } field{static_cast<double*>(call->arguments[0].data)};\n"
                         "#pragma acc parallel loop gang vector copyin(field) " +
                             clauses + "\nfor (int i = 0; i < 2; ++i) field.x[i] *= 3;\n}\n",
                         {"-std=c++17"});
    bundle.backend = Backend::openacc;
    bundle.arch = "h100";
    const Argument declared{"x", Role::inout, ValueType::real, *parse_shape("cell")};
    const auto x = gpu_->allocate(24);
    const auto program =
        gpu_->load(Compiler().build(bundle, "it"), {{.kernel = "reference", .arguments = {{&declared, x->address()}}}});
    EXPECT_GT(program->time([&] { put_values(*gpu_, x->address(), {1, 2, 3}); }, true), 0);
    EXPECT_THAT(values_at(*gpu_, x->address(), 3), ElementsAre(3, 6, 3));
    return last_sample();
  }

  const ScopedVariable driver_{"STENCILBENCH_CUDA_DRIVER", stand_in_for_libgomp};
  const ScopedVariable compiler_{"STENCILBENCH_NVRTC", stand_in_variables().at("STENCILBENCH_NVRTC")};
  std::unique_ptr<Gpu> gpu_;
};

TEST_F(RealLibgomp, AReferenceWithItsOwnDirectivesIsTimedToItsEnd) {
  const TimedCalls waiting = time_scaling("");
  EXPECT_EQ(waiting.count("cuLaunchKernel nest of 32 threads"), 1);
  EXPECT_EQ(waiting.count("cuStreamSynchronize"), 1);
  for (const char* call : {"cuMemAlloc", "cuMemcpyHtoD", "cuMemFree"}) EXPECT_EQ(waiting.count(call), 2) << call;

  // This one never waits, and the frees that it leaves over belong to no sample.
  const TimedCalls queued = time_scaling("async(7)");
  EXPECT_EQ(queued.count("cuStreamSynchronize"), 0);
  EXPECT_EQ(queued.count("cuMemFree"), 0);
  EXPECT_EQ(queued.count("cuCtxSynchronize"), 0);
}

void expect_only_launches(const TimedCalls& calls) {
  EXPECT_GE(calls.count("cuLaunchKernel"), 1);
  EXPECT_EQ(calls.count("cuLaunchKernel nest of 128 threads"), calls.count("cuLaunchKernel"));
  for (const char* call : {"cuStreamSynchronize", "cuMemAlloc", "cuMemcpy", "cuMemFree", "cuStreamAddCallback"})
    EXPECT_EQ(calls.count(call), 0) << call;
}

TEST_F(RealLibgomp, TheShippedReferencesOnlyLaunch) {
  const std::filesystem::path checkout = STENCILBENCH_SOURCE_DIR;
  const Mesh mesh = load_grid("lam:1200");
  const Compiler compiler;
  const Team team;
  int tested = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(checkout / "stencils")) {
    const Stencil untyped = parse_stencil({file, read_text_file(file, 100'000)});
    const std::filesystem::path path = checkout / "references" / (untyped.name() + ".cpp");
    const ReferenceSource source{path, read_text_file(path, 100'000),
                                 read_text_file(checkout / "references/reference.hpp", 100'000)};
    for (const Variant& variant : untyped.variants) {
      SCOPED_TRACE(untyped.name() + "." + variant.name);
      const Stencil stencil = untyped.typed_for(variant.name);
      Bundle bundle = reference_bundle(source, stencil, variant, mesh, ReferenceBuild::openacc);
      bundle.arch = "h100";
      const Executable executable = compiler.build(bundle, bundle.source);
      const RandomInputs inputs(stencil, mesh, resolve_scalars(stencil, variant, mesh, 20, InputSet::model, {}),
                                InputSet::model);
      CallData call = inputs.make_call(team);
      for (auto& [name, field] : call.fields) inputs.clamp_offsets(name, field);
      Temporaries temporaries(call, team);
      GpuArrays arrays(*gpu_, team);
      const GpuKernels kernels(executable, call, temporaries, arrays);
      kernels.program().time([&] { kernels.upload(); }, false);
      expect_only_launches(last_sample());

      EXPECT_GT(kernels.program().remarks().empty_nest_seconds.value_or(0), 0);
      expect_only_launches(last_sample());
      ++tested;
      if (!full_test_run()) break;
    }
  }
  EXPECT_GE(tested, 13);
}

}  // namespace
}  // namespace stencilbench
