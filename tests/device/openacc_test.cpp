#include <bit>

#include "stand_in_device.hpp"
#include "support/process.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

const std::filesystem::path source_folder = STENCILBENCH_SOURCE_DIR;

constexpr const char* scaling_reference = R"(#include "reference.hpp"
using namespace stencilbench::references;
extern "C" void reference(const sb_call* call) {
  const Arguments args(call);
  const auto x = args.field("x");
  const double factor = args.scalar("factor");
  const int cells = args.integer("cells");
  if (call->arguments[0].element_stride != 1 || call->arguments[1].element_stride != 0) return;
#pragma acc parallel loop gang vector
  for (int c = 0; c < cells; ++c) x(c, 1) *= factor;
}
)";

Bundle openacc_bundle(const std::string& arch, const std::string& text) {
  Bundle bundle = bundle_of_source("scale.cpp", text, {"-std=c++17"});
  bundle.files["reference.hpp"] = read_file(source_folder / "references/reference.hpp", 100'000);
  bundle.backend = Backend::openacc;
  bundle.arch = arch;
  bundle.arguments = {{"x", Role::inout, ValueType::real, *parse_shape("cell,K")},
                      {"factor", Role::scalar, ValueType::real},
                      {"cells", Role::scalar, ValueType::integer}};
  return bundle;
}

/// Triples two cells of level 1, where a level has three values.
std::unique_ptr<GpuProgram> load_scaling(Gpu& gpu, const Executable& executable, DeviceAddress x) {
  const std::vector<Argument>& declared = executable.bundle.arguments;
  return gpu.load(
      executable,
      {{.kernel = "reference",
        .arguments = {{&declared[0], x, 0, 3}, {&declared[1], std::bit_cast<std::uint64_t>(3.0)}, {&declared[2], 2}}}});
}

class OpenAcc : public EitherStandIn {
 protected:
  std::string refusal_of(const Executable& executable) const {
    return user_error_of([&] { load_scaling(*open_device(vendor_, 0), executable, 0); });
  }
  /// The OpenACC runtime may use the context until the process ends.
  void expect_the_context_to_be_kept() { expected_faults_ = is_cuda_ ? "leaked context\n" : ""; }
};
ON_BOTH_STAND_INS(OpenAcc);

TEST_P(OpenAcc, RunsOnResidentDataAndIsTimedAfterTheSameFlush) {
  expect_the_context_to_be_kept();
  const auto gpu = open_device(vendor_, 0);
  const auto x = gpu->allocate(48);
  const auto program =
      load_scaling(*gpu, Compiler().build(openacc_bundle(arch_, scaling_reference), "it"), x->address());
  EXPECT_GT(program->time([&] { put_values(*gpu, x->address(), {1, 2, 3, 4, 5, 6}); }, true), 0);
  EXPECT_THAT(values_at(*gpu, x->address(), 6), ElementsAre(1, 2, 3, 12, 15, 6));
  EXPECT_THAT(trace(), ::testing::ContainsRegex(std::string(is_cuda_ ? "Async 100" : "Async 560") +
                                                " MiB.*<time>\n[a-z]+EventRecord <time>"));
  EXPECT_GT(program->remarks().empty_nest_seconds.value_or(0), 0);
}

TEST_P(OpenAcc, TakesTheDeviceThatWeUse) {
  const Executable executable = Compiler().build(openacc_bundle(arch_, scaling_reference), "it");
  expected_faults_ = is_cuda_ ? "leaked context\n" : "";
  const auto chosen = [&] {
    const std::string refusal = user_error_of([&] { load_scaling(*open_device(vendor_, 1), executable, 0); });
    return refusal == "(no error)" ? environment_variable("STAND_IN_OPENACC_CHOSE") : refusal;
  };
  const ScopedVariable two("STAND_IN_DEVICES", "2");
  EXPECT_EQ(chosen(), "1");
  if (is_cuda_) return;
  const ScopedVariable hidden("STAND_IN_HIDDEN_DEVICES", "2");
  const ScopedVariable by_name("HIP_VISIBLE_DEVICES", "GPU-a,GPU-b");
  EXPECT_EQ(chosen(), "3");
  // Partitions share an address.
  const ScopedVariable partitions("STAND_IN_PARTITIONS", "2");
  EXPECT_THAT(chosen(), HasSubstr("its number in OpenACC cannot be told"));
  const ScopedVariable by_number("HIP_VISIBLE_DEVICES", "2,3");
  EXPECT_EQ(chosen(), "3");
}

TEST_P(OpenAcc, IsRefusedIfItWouldRunOnTheHost) {
  expect_the_context_to_be_kept();
  std::string serial = scaling_reference;
  serial.insert(serial.find("#pragma acc"), "// ");
  EXPECT_THAT(refusal_of(Compiler().build(openacc_bundle(arch_, serial), "it")), HasSubstr("it has no `#pragma acc"));
  const ScopedVariable on_host("STAND_IN_OPENACC_ON_HOST", "1");
  EXPECT_THAT(refusal_of(Compiler().build(openacc_bundle(arch_, scaling_reference), "it")),
              HasSubstr("so it is not timed: its code fell back to the host"));
  const ScopedVariable no_device("STAND_IN_OPENACC_FINDS_NOTHING", "1");
  EXPECT_THAT(refusal_of(Compiler().build(openacc_bundle(arch_, scaling_reference), "it")),
              HasSubstr("does not find that device, and would fall back to the host"));
}

TEST_P(OpenAcc, SaysWhyNoCompilerCanOffload) {
  const ScratchFolder folder;
  write_file(folder / "nvc++",
             "#!/bin/sh\n[ $1 = --version ] && printf '\\nnvc++ 24.3\\n' && exit\necho error: $*; exit 1");
  permissions(folder / "nvc++", std::filesystem::perms::owner_all);
  const ScopedVariable refusing("STENCILBENCH_ACC_CXX", folder / "nvc++");
  EXPECT_THAT(missing_toolkit(Backend::openacc, arch_),
              AllOf(HasSubstr("no OpenACC compiler can offload to"),
                    HasSubstr(is_cuda_ ? "error: -O3 -acc=gpu -gpu=cc90" : "it offloads only to NVIDIA GPUs")));
  {
    const ScopedVariable unchosen("STENCILBENCH_ACC_CXX", "");
    const ScopedVariable module("CXX", folder / "nvc++");
    write_file(folder / "nvc++", "#!/bin/sh\necho nvc++ 24.3; [ $1 = --version ] || echo object > built.so");
    permissions(folder / "nvc++", std::filesystem::perms::owner_all);
    if (is_cuda_) {
      EXPECT_EQ(Compiler().toolchain_of({.backend = Backend::openacc, .arch = arch_}), "nvc++ 24.3");
    }
  }
  const ScopedVariable absent("STENCILBENCH_ACC_CXX", "no-such-compiler");
  EXPECT_THAT(missing_toolkit(Backend::openacc, arch_), HasSubstr("STENCILBENCH_ACC_CXX is 'no-such-compiler'"));
}

}  // namespace
}  // namespace stencilbench
