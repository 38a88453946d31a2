// What can spoil a run on a GPU node: its libraries, the check script and the kit.

#include <dlfcn.h>

#include "cli/cli_fixture.hpp"
#include "testing/environment.hpp"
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

  static std::string make_kit() {
    return fmt::format("PATH=\"$(dirname '" STENCILBENCH_CMAKE "'):$PATH\" STENCILBENCH_BUILD='{}' '{}' ",
                       std::filesystem::path(STENCILBENCH_PROGRAM).parent_path().string(),
                       STENCILBENCH_SOURCE_DIR "/scripts/gpu-kit.sh");
  }

  /// Two GT4Py programs, one with two variants, and a third that is no benchmark.
  void write_programs() const {
    std::string source = R"(import gt4py.next as gtx
Cell, K = gtx.Dimension("Cell"), gtx.Dimension("K", gtx.DimensionKind.VERTICAL)
CellK = gtx.Field[gtx.Dims[Cell, K], float]
@gtx.field_operator
def _scale(a: CellK, more: bool) -> CellK:
    return 3.0 * a if more else 2.0 * a
)";
    for (const char* name : {"first", "second", "third"})
      source +=
          fmt::format("@gtx.program\ndef {}(a: CellK, b: CellK, more: bool):\n    _scale(a, more, out=b)\n", name);
    write("model/scale.py", source);
    write("model/scale.calls",
          "program first\nvariant less\nvariant more: more = true\nbenchmark\ncalls more = 5\n"
          "program second\nvariant less\nbenchmark\n");
  }

  /// The stand-in GPU, under GCC's real OpenACC runtime.
  const std::string libgomp_on_stand_in_ =
      fmt::format("STENCILBENCH_CUDA_DRIVER='{}' STENCILBENCH_NVRTC='{}'", stand_in_for_libgomp,
                  stand_in_variables().at("STENCILBENCH_NVRTC"));
};

TEST_F(CliGpuNode, TheCheckScriptValidatesSweepsAndWritesABaseline) {
  const Reply reply = check(
      "hip mine.stencil --grid R2B1 --levels=8 --processes 1 --rounds 2 --stages "
      "validation,times,sanitizer,sweeps,pipelines");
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
case "$*" in *lam:1200*--processes*) exit 3 ;; *--chiplets\ auto) exec sleep 100 ;; list) echo a.x; echo a.y; echo b.x ;; esac)");
  write_script("bin/compute-sanitizer", "echo \"sanitized $*\" >> calls; exit 3");
  const Reply reply =
      check("cuda --stage-seconds 2 --device=1", "STENCILBENCH_PROGRAM=./program PATH=\"$PWD/bin:$PATH\"");
  EXPECT_EQ(reply.status, 3) << reply;
  EXPECT_THAT(read("out/gpu-check/gpu-check.log"),
              ContainsRegex(
                  "times[ 0-9]+s  unfinished, cut at[^\n]*\ndispatch[ 0-9]+s  passed\nncu[^\n]*\ntune[ 0-9]+s  passed\n"
                  "sweeps[ 0-9]+s  passed\nvalidation[ 0-9]+s  FAILED with status 3\n"
                  "sanitizer[ 0-9]+s  FAILED with status 3\npipelines[ 0-9]+s  passed"));
  EXPECT_THAT(read("calls"), AllOf(ContainsRegex("sanitized [^\n]* validate a --backend cuda --device 1[^\n]*\n"
                                                 "sanitized [^\n]* validate b "),
                                   Not(HasSubstr("baseline"))));
  for (const char* wrong : {"cuda --stages speed", "cuda --stage-seconds 0", "cuda --seconds=x", "cuda --grid", "cpu",
                            "cuda --against dace", "cuda --gt4py absent"})
    EXPECT_EQ(check(wrong).status, 2) << wrong;
}

TEST_F(CliGpuNode, TheLaterStagesOnlyUseUpTheTimeThatIsLeft) {
  write_script("program", R"(case "$*" in *--levels-per-thread*) exec sleep 100 ;; esac)");
  const Reply reply = check("cuda --seconds 6", "STENCILBENCH_PROGRAM=./program");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, AllOf(ContainsRegex("times[ 0-9]+s  passed\ndispatch[ 0-9]+s  unfinished"),
                               ContainsRegex("pipelines[ 0-9]+s  not started")));
  EXPECT_EQ(check("cuda --seconds 2 --stages dispatch", "STENCILBENCH_PROGRAM=./program").status, 2);
}

TEST_F(CliGpuNode, TheLastLaunchesThatNcuCountsAreComparedWithTheModel) {
  write_script("bin/ncu", R"(echo "$*" > ncu-words
until [ "$1" = --log-file ]; do shift; done; cp counted.csv "$2"; shift 2; exec "$@")");
  std::string table =
      "==PROF== Connected to process 7\n"
      R"("ID","Process ID","Kernel Name","Block Size","Section Name","Metric Name","Metric Unit","Metric Value")"
      "\n";
  int launch = 0;
  for (const auto& [kernel, read] : {std::pair{"one", "9,000,000"}, {"one", "1,000,000"}, {"two", "200,000"}}) {
    const std::string start = fmt::format(R"x("{}","7","{}","(64, 4, 1)","Command line",)x", launch++, kernel);
    table += fmt::format(
        "{0}\"dram__bytes_read.sum\",\"byte\",\"{1}\"\n{0}\"dram__bytes_write.sum\",\"byte\",\"168,000\"\n"
        "{0}\"gpu__time_duration.sum\",\"ns\",\"2,500\"\n",
        start, read);
  }
  write("counted.csv", table);
  const std::string words = "cuda mine.stencil --stages ncu --grid lam:4800 --levels 10";
  const std::string node = "STAND_IN_ARCH=sm_80 PATH=\"$PWD/bin:$PATH\"";
  const Reply reply = check(words, node);
  ASSERT_EQ(reply.status, 0) << reply;
  // Two fields of 4800 x 10 doubles are half of what was counted.
  EXPECT_THAT(read("out/gpu-check/traffic.txt"), ContainsRegex(" 0.8 +1.2 +0.3 +2.00 +1.0[0-9]  mine.default\n"));
  EXPECT_THAT(read("ncu-words"), HasSubstr("--clock-control none"));
  EXPECT_EQ(json::parse(fine("export --db out/gpu-check/ncu.db 2")).at("benchmarks").size(), 2);
  check("cuda mine.stencil --stages ncu --grid R2B3 --levels 10", node);
  EXPECT_THAT(read("out/gpu-check/traffic.txt"), ContainsRegex(" 0.8 +1.2 +0.3 +1.88 +1.0[0-9]  mine.default\n"));

  write("counted.csv", "==ERROR== ERR_NVGPUCTRPERM\n");
  const Reply refused = check(words, node);
  EXPECT_EQ(refused.status, 2) << refused;
  EXPECT_THAT(refused.out, ContainsRegex("ERR_NVGPUCTRPERM\nncu has measured nothing"));
}

TEST_F(CliGpuNode, AKitWithoutOpenAccTimesItsProgramsWithNoPython) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's library cannot be loaded from a kit";
#endif
  SKIP_WITHOUT_PYTHON();
  write_programs();
  write("other/copy.cpp", "extern \"C\" void copy() {}\n");
  write("other/copy.manifest",
        "stencil fourth\nsources copy.cpp\nroutine copy\nlayout elements-contiguous\narguments a\n");
  const Reply made = shell("STENCILBENCH_ACC_CXX=false " + make_kit() +
                           "kit --gt4py model --grid lam:300 --levels 8 --foreign 'my label=other'");
  ASSERT_EQ(made.status, 0) << made;
  EXPECT_THAT(made.out, HasSubstr("Built no OpenACC reference"));
  shell("rm -r model other; mv kit 'moved kit'");

  const std::string on_node = "env " + stand_in_environment() + " STAND_IN_ARCH=gfx90a STENCILBENCH_PYTHON=false ";
  const Reply reply = shell(on_node + "'moved kit/bin/gpu-check.sh' hip --rounds 2 --stages benchmarks");
  // The foreign code fits no program, which must not cost our own times.
  EXPECT_EQ(reply.status, 2) << reply;
  EXPECT_THAT(reply.out, ContainsRegex("implements fourth.*Going on without --foreign my label=.*"
                                       ".1/3. first.less.*.2/3. second.less.*.3/3. first.more"));
  const json rows = json::parse(fine("export --db results/gpu-check/stencilbench.db")).at("benchmarks");
  ASSERT_EQ(rows.size(), 6);
  EXPECT_EQ(rows.back().at("run_name"), "first.more/generated/hip/lam:300/L8/fusion=on/arch=mi250x/language=gt4py");
  EXPECT_EQ(rows.back().at("calls_per_step"), 5);

  const std::string saved = " --gt4py 'moved kit/given/gt4py.programs'";
  EXPECT_THAT(refusal("run third" + saved), HasSubstr("'third' matches no program"));
  for (const char* option : {"--step", "--precision single"})
    EXPECT_THAT(refusal("run " + (option + saved)), HasSubstr("need the sources"));
}

TEST_F(CliGpuNode, ASelectGoesToTheStagesThatHaveSuchCases) {
  SKIP_WITHOUT_PYTHON();
  write_programs();
  const std::string options = " --gt4py model --grid R2B1 --levels 8 --rounds 2 --stages benchmarks,times,dispatch";
  const Reply reply = check("hip first" + options);
  ASSERT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out,
              AllOf(HasSubstr("[2/2] first.more"), Not(HasSubstr("second")), ContainsRegex("times[ 0-9]+s  skipped")));
  EXPECT_THAT(fine("export --db out/gpu-check/dispatch.db"),
              AllOf(ContainsRegex("first.less[^\n]*levels_per_thread=2"), HasSubstr("block_order="),
                    Not(HasSubstr("first.more/"))));
  EXPECT_THAT(check("hip frist" + options).out, HasSubstr("'frist' selects nothing"));
}

TEST_F(CliGpuNode, AMovedKitRacesOpenAccInAnEmptyEnvironment) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's library cannot be loaded from a kit";
#endif
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::openacc);
  const std::string make = make_kit();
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
