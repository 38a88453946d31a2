// What can spoil a run on a GPU node: its libraries, the check script and the kit.

#include <dlfcn.h>

#include "cli/cli_fixture.hpp"
#include "testing/gpu_stand_ins.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

class CliGpuNode : public Cli {
 protected:
  // Too simple for the pipelines to differ, so that few kernels are compiled.
  CliGpuNode() { write("mine.stencil", "stencil mine\nin cell,K a\nout cell,K b\nb[c,k] <- 2*a[c,k]\n"); }

  Reply check(const std::string& arguments, const std::string& variables = "") const {
    return shell("env " + stand_in_environment() + " STAND_IN_ARCH=gfx90a STENCILBENCH_RESULTS=out " +
                 "STENCILBENCH_PROGRAM='" STENCILBENCH_PROGRAM "' " + variables +
                 " '" STENCILBENCH_SOURCE_DIR "/scripts/gpu-check.sh' " + arguments);
  }

  void write_script(const std::string& name, const std::string& text) const {
    write(name, "#!/bin/sh\n" + text + "\n");
    permissions(path(name), std::filesystem::perms::owner_all);
  }

  /// The stand-in GPU, under GCC's real OpenACC runtime.
  const std::string libgomp_on_stand_in_ =
      fmt::format("STENCILBENCH_CUDA_DRIVER='{}' STENCILBENCH_NVRTC='{}'", stand_in_for_libgomp,
                  stand_in_variables().at("STENCILBENCH_NVRTC"));
};

TEST_F(CliGpuNode, TheCheckScriptValidatesSweepsAndWritesABaseline) {
  const Reply reply = check("hip mine.stencil --grid R2B1 --levels=8 --processes 1 --rounds 2");
  ASSERT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, AllOf(HasSubstr("24 cases passed."), HasSubstr("block=32x8"),
                               ContainsRegex("sanitizer +[0-9]+ s  skipped")));
  EXPECT_THAT(shell("ls out/gpu-check/*/*.html").out, ContainsRegex("hip-[0-9-]+-sweep/"));
  EXPECT_THAT(fine("baseline import out/gpu-check/hip-*.db"), HasSubstr("hip-"));
  EXPECT_THAT(fine("export $(basename out/gpu-check/hip-*.db .db)"),
              HasSubstr("mine.default/generated/hip/R2B1/L8/fusion=on/arch=mi250x"));
  fine("merge --db all.db $(for s in validation times sanitizer sweeps pipelines; do echo out/gpu-check/$s.db; done)");
  EXPECT_EQ(split(trim(fine("runs --db all.db")), '\n').size(), 6);
}

TEST_F(CliGpuNode, NoFailedOrHungStepCostsTheLaterStages) {
  write_script("program", R"(echo "$*" >> calls
case "$*" in *lam:1200*--processes*) exit 3 ;; *--chiplets\ auto*) exec sleep 100 ;; list) echo a.x; echo a.y; echo b.x ;; esac)");
  write_script("bin/compute-sanitizer", "echo \"sanitized $*\" >> calls; exit 3");
  const Reply reply =
      check("cuda --stage-seconds 2 --device=1", "STENCILBENCH_PROGRAM=./program PATH=\"$PWD/bin:$PATH\"");
  EXPECT_EQ(reply.status, 3) << reply;
  EXPECT_THAT(
      read("out/gpu-check/gpu-check.log"),
      ContainsRegex("validation[ 0-9]+s  FAILED with status 3\ntimes[ 0-9]+s  unfinished, cut at[^\n]*\n"
                    "sanitizer[ 0-9]+s  FAILED with status 3\nsweeps[ 0-9]+s  passed\npipelines[ 0-9]+s  passed"));
  EXPECT_THAT(read("calls"), AllOf(ContainsRegex("sanitized [^\n]* validate a --backend cuda --device 1[^\n]*\n"
                                                 "sanitized [^\n]* validate b "),
                                   Not(HasSubstr("baseline"))));
  for (const char* wrong : {"cuda --stages speed", "cuda --stage-seconds 0", "cuda --grid", "cpu"})
    EXPECT_EQ(check(wrong).status, 2) << wrong;
}

TEST_F(CliGpuNode, AMovedKitRacesOpenAccInAnEmptyEnvironment) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's library cannot be loaded from a kit";
#endif
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::openacc);
  const std::string make =
      fmt::format("PATH=\"$(dirname '" STENCILBENCH_CMAKE "'):$PATH\" STENCILBENCH_BUILD='{}' '{}' ",
                  std::filesystem::path(STENCILBENCH_PROGRAM).parent_path().string(),
                  STENCILBENCH_SOURCE_DIR "/scripts/gpu-kit.sh");
  const Reply made = shell(make + "kit calculate_nabla4");
  ASSERT_EQ(made.status, 0) << made;
  EXPECT_THAT(shell(make + "kit").err, HasSubstr("is not an empty folder"));
  std::filesystem::rename(path("kit"), path("moved kit"));

  // The node has another compiler, which cannot offload.
  write_script("node/g++",
               fmt::format("case \"$*\" in --version) echo another compiler; exit ;; *-fopenacc*) exit 1 ;; "
                           "esac\nexec '{}' \"$@\"",
                           Compiler().command()[0]));
  write_script("node/bin/compute-sanitizer",
               "until [ \"$1\" = --error-exitcode ]; do shift; done; shift 2; exec \"$@\"");
  const std::string on_node =
      R"(env -i STENCILBENCH_CXX="$PWD/node/g++" CUDA_HOME="$PWD/node" STAND_IN_ARCH=sm_80 )" + libgomp_on_stand_in_;
  // The stages that time are slow on a stand-in, whose bandwidth probe is as large as a GPU's.
  const Reply reply = shell(on_node + " 'moved kit/bin/gpu-check.sh' cuda calculate_nabla4 --grid R2B1 --levels 8 " +
                            (full_test_run() ? "" : "--stages sanitizer"));
  ASSERT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, AllOf(HasSubstr("3 cases passed."), Not(HasSubstr("no OpenACC reference"))));
  fine("merge results/gpu-check/sanitizer.db");

  const std::string program = on_node + R"( STENCILBENCH_CACHE="$PWD/cache" 'moved kit/bin/stencilbench' )";
  const std::string compiler = Compiler().toolchain_of({.backend = Backend::openacc, .arch = "h100"});
  EXPECT_THAT(shell(program + "doctor").out,
              AllOf(HasSubstr(compiler + " offloads to"), HasSubstr("moved kit/share/stencilbench/stencils")));
  const std::string validate = program + "validate --backend cuda --grid R2B0 --levels 5 --fusion on ";
  EXPECT_THAT(shell(validate + "solve_tridiagonal_matrix_for_w").out, HasSubstr("is not among the references built"));
  // So it was the kit's runtime that ran, and not this machine's.
  write("moved kit/libexec/openacc/nvptx/libgomp.so.1", "damaged");
  EXPECT_THAT(shell(validate + "calculate_nabla4").out, HasSubstr("cannot load OpenACC's runtime"));
}

TEST_F(CliGpuNode, TheReferenceGetsItsOwnLibgompThoughAnotherIsLoadedFirst) {
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::openacc);
  // That of conda-forge, which has no offload plugins, comes with its HIP.
  const std::filesystem::path other = conda_hip_folder() / "libgomp.so.1";
  if (!exists(other)) GTEST_SKIP() << "conda-forge's HIP runtime is not installed";
  make_folder(path("lib"));
  create_symlink(other, path("lib/libgomp.so.1"));
  const Reply reply = call("validate calculate_nabla4 --backend cuda --grid R2B0 --levels 5 --fusion on",
                           "LD_LIBRARY_PATH=\"$PWD/lib\" " + libgomp_on_stand_in_);
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, HasSubstr("2 cases passed."));
}

TEST_F(CliGpuNode, AHipRuntimeThatNeedsANewerCxxLibraryLoadsWhereThereIsAGpu) {
  const std::filesystem::path runtime = conda_hip_folder() / "libamdhip64.so.6";
  if (!exists(runtime)) GTEST_SKIP() << "conda-forge's HIP runtime is not installed";
  if (dlopen(runtime.c_str(), RTLD_LAZY) != nullptr) GTEST_SKIP() << "our C++ library is new enough for it";
  // Naming it keeps an older HIP out of the way.
  const std::string variables = fmt::format(
      "ASAN_OPTIONS=verify_asan_link_order=0 STENCILBENCH_HIP_RUNTIME='{}' STENCILBENCH_KFD_NODES=", runtime.string());
  const std::string command = "validate mine.stencil --backend hip --device 60";
  EXPECT_THAT(refusal(command, variables + "absent"), HasSubstr("LD_PRELOAD can name a newer libstdc++"));
  EXPECT_THAT(refusal(command, variables + "."), ContainsRegex("finds no GPU|there is no HIP device"));
}

}  // namespace
}  // namespace stencilbench
