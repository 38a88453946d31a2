#include "cli/cli_fixture.hpp"
#include "testing/gpu_stand_ins.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

using CliGpu = Cli;

const std::string no_driver =
    "STENCILBENCH_CUDA_DRIVER=/absent/libcuda.so STENCILBENCH_HIP_RUNTIME=/absent/libamdhip64.so";

TEST_F(CliGpu, WithoutADeviceATimingIsRefusedAndTheOtherWaysAreNamed) {
  for (const char* command : {"run mine.stencil --backend cuda", "validate mine.stencil --arch gfx942"})
    EXPECT_THAT(refusal(command, no_driver),
                AllOf(HasSubstr("needs a GPU"), HasSubstr("--compile-only"), HasSubstr("--backend emulated")));
  EXPECT_FALSE(has("results"));
  EXPECT_THAT(refusal("explain mine.stencil --arch h10"), HasSubstr("Did you mean 'h100'?"));
  EXPECT_THAT(refusal("explain mine.stencil --backend cpu --arch h100"), HasSubstr("needs --backend cuda"));
  EXPECT_THAT(refusal("explain mine.stencil --arch h100 --block 64x32"), HasSubstr("at most 1024 threads"));
  EXPECT_THAT(refusal("profile mine.stencil --backend emulated --grid R2B0"), HasSubstr("never gives"));
}

TEST_F(CliGpu, AnEmulatedRunGivesModelledFiguresAndNoTime) {
  const std::string command =
      "run mine.stencil --backend emulated --grid R2B1 --levels 8 --fusion on --chiplets 1,auto,6 --json -";
  const Reply reply = call(command);
  EXPECT_THAT(reply.err, AllOf(HasSubstr("auto is 6, from the table for mi300a"),
                               HasSubstr("Nothing here was measured on a GPU")));
  const json report = json::parse(reply.out);
  EXPECT_TRUE(report.at("benchmarks").empty());
  ASSERT_EQ(report.at("untimed").size(), 2);
  const json& placed = report.at("untimed").at(1);
  EXPECT_EQ(placed.at("name"), "mine.default/generated/emulated/R2B1/L8/fusion=on/arch=mi300a/chiplets=6");
  EXPECT_EQ(placed.at("chiplets"), 6);
  // A copy of whole lines moves just what it must.
  EXPECT_EQ(placed.at("modelled_bytes"), 320 * 8 * 16);
  EXPECT_EQ(placed.at("compulsory_bytes"), 320 * 8 * 16);
  fine(command + " --baseline 1");
  EXPECT_EQ(verdict("1"), "unchanged modelled");
}

TEST_F(CliGpu, AModelGridNamesItsCasesAndHasItsLimits) {
  write("columns.stencil",
        "stencil columns\ndomain cell[0, n), K[0, nlev)\nin cell w test [1, 2] model [1, 2]\nout cell,K b\n"
        "b[c,k] <- w[c] + k\n");
  const std::string command = "run columns.stencil --backend emulated --arch h100 --grid R2B2 --levels 8 --fusion on";
  const Reply reply = call(command + " --block 64x1 --levels-per-thread 1 --model-grid r2b2,R2B6 --json -");
  EXPECT_THAT(reply.err, HasSubstr("On R2B2, 8 levels, emulated, arch=h100, model_grid=R2B6:"));
  const json cases = json::parse(reply.out).at("untimed");
  ASSERT_EQ(cases.size(), 2);
  EXPECT_THAT(cases[0].at("name"), HasSubstr("/model_grid=R2B2"));
  EXPECT_EQ(cases[0].at("modelled_bytes"), 1280 * 8 * 9);
  EXPECT_EQ(cases[1].at("modelled_scale"), 256);
  EXPECT_EQ(cases[1].at("compulsory_bytes"), 1280 * 8 * 9);

  EXPECT_THAT(refusal(command + " --model-grid R2B1"), HasSubstr("give a smaller --grid"));
  EXPECT_THAT(refusal(command + " --model-grid R2B8"), HasSubstr("give a larger --grid"));
  EXPECT_THAT(refusal(command + " --model-grid R2B6 --schedule persistent"), HasSubstr("is persistent"));
  EXPECT_THAT(refusal("run columns.stencil --model-grid R2B6"), HasSubstr("needs --backend emulated"));
}

TEST_F(CliGpu, ChipletsCollapseOnTheCpuWithOneNote) {
  const Reply reply = call("validate mine.stencil --grid R2B0 --fusion on --chiplets 1,6,8 --backend cpu,emulated");
  EXPECT_THAT(reply.out, HasSubstr("\n4 cases passed."));
  EXPECT_EQ(reply.err.find("does not apply"), reply.err.rfind("does not apply"));
  EXPECT_THAT(reply.err, HasSubstr("--chiplets does not apply to the cpu back end"));
}

TEST_F(CliGpu, OptionsThatCannotApplyAreNeverPassedOffAsApplied) {
  EXPECT_THAT(refusal("explain mine.stencil --grid R2B0 --backend cuda,hip --without prefetch"),
              HasSubstr("unknown optional pass 'prefetch'"));
  EXPECT_THAT(fine("explain mine.stencil --grid R2B0 --backend cpu,hip --without prefetch"),
              AllOf(HasSubstr("fusion=on/without=prefetch\n"), HasSubstr("fusion=on/arch=mi300a\n")));
  const std::string emulated = " mine.stencil --grid R2B0 --fusion on --backend emulated";
  EXPECT_THAT(fine("validate --threads 1,2" + emulated), HasSubstr("(emulated mi300a): "));
  EXPECT_THAT(call("run --compile-only" + emulated).err, HasSubstr("occupancy only with --backend cuda or hip"));
}

TEST_F(CliGpu, ASettingCannotTakeTheNameOfAnOptionsAxis) {
  write("mine.stencil", replaced(fast_stencil(), "scalar factor = 2", "scalar factor block = 2"));
  const std::string command = "explain mine.stencil --grid R2B0 --arch h100 --block 32x8,128x2";
  EXPECT_THAT(fine(command), AllOf(HasSubstr("/block=32x8\n"), HasSubstr("/block=128x2\n")));
  EXPECT_THAT(refusal(command + " --set block=3"), HasSubstr("mine.stencil: 'block' cannot be set"));
  write("mine.stencil", replaced(fast_stencil(), "scalar factor = 2", "scalar factor language = 2"));
  EXPECT_THAT(fine(command + " --set language=3"), HasSubstr("/language=3\n"));
}

TEST_F(CliGpu, TheEmulatorsCopiesCountAsMemory) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs more address space than the limit";
#endif
  // Two fields of 0.34 GB and the expected output fit, but not a second copy of the fields.
  const Reply reply = shell("ulimit -v 1500000; exec '" STENCILBENCH_PROGRAM
                            "' validate mine.stencil --backend emulated --grid R2B4 --levels 2048 --fusion on");
  EXPECT_EQ(reply.status, 2) << reply;
  EXPECT_THAT(reply.err, HasSubstr("(emulated mi300a) with 2048 levels needs about 1.9 GB"));
}

TEST_F(CliGpu, BisectRefusesTheEmulator) {
  const std::string commit = "git -c user.name=a -c user.email=a@example.org commit -qam change";
  ASSERT_EQ(
      shell("git init -q && git add mine.stencil && " + commit + " && sed -i 's/+ 1/+ 2/' mine.stencil && " + commit)
          .status,
      0);
  EXPECT_THAT(refusal("bisect HEAD~1 HEAD mine.stencil --backend emulated --grid R2B0"),
              HasSubstr("needs times, which the emulated back end never gives"));
}

TEST_F(CliGpu, EveryDefaultKernelCompilesWithoutSpillsAtHalfOccupancy) {
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::cuda);
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::hip);
  const std::string matrix = full_test_run() ? "sm_80,sm_90,gfx90a,gfx942,gfx1100" : "sm_90,gfx942 --fusion on";
  const json report = json::parse(fine("run --compile-only --backend cuda,hip --json - --arch " + matrix));
  EXPECT_EQ(report.at("untimed").size(), full_test_run() ? 210 : 42);
  for (const json& entry : report.at("untimed")) {
    EXPECT_EQ(entry.at("grid"), "R2B6");
    EXPECT_EQ(entry.at("spill_bytes"), 0) << entry;
    EXPECT_GE(entry.at("occupancy"), 0.5) << entry;
  }
}

TEST_F(CliGpu, LostOccupancyFailsAComparisonWithoutADevice) {
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::cuda);
  const std::string command = "run mine.stencil --compile-only --arch sm_90 --grid R2B0 --fusion on";
  fine(command);
  fine("baseline save main");
  fine(command + " --baseline main");
  EXPECT_EQ(verdict("main"), "unchanged compiled");
  std::string sum = "t[c,k]";
  std::string product = "1";
  for (int level = 0; level < 24; ++level) {
    sum += fmt::format(" + a[c,{}]", level);
    product = fmt::format("({})*(a[c,k] + a[c,{}])", product, level);
  }
  write("mine.stencil", replaced(fast_stencil(), "t[c,k] + 1", sum + " + " + product));
  EXPECT_THAT(expect(1, command + " --baseline main"), HasSubstr("compute_b: occupancy 100% ->"));
}

TEST_F(CliGpu, AnEditedKernelIsCheckedOnTheEmulator) {
  fine("explain mine.stencil --backend cuda --emit tuned");
  const std::string command = "validate --bundle tuned --backend emulated --grid R2B0 --levels 7 --fusion on";
  EXPECT_THAT(fine(command), HasSubstr("edited bundle=tuned"));
  write("tuned/kernels.cu", replaced(read("tuned/kernels.cu"), "a[k*", "a[(k - 1)*"));
  EXPECT_THAT(expect(3, command), HasSubstr("of a, whose offsets are [0, "));
}

TEST_F(CliGpu, ADeviceRunValidatesTimesAndReplays) {
  const std::string variables = stand_in_environment() + " STAND_IN_ARCH=gfx90a";
  const std::string command =
      "run calculate_nabla4 --backend hip --grid R2B1 --levels 8 --fusion on --processes 1 --rounds 2 --budget 0.1 "
      "--json -";
  const Reply first = call(command, variables);
  ASSERT_EQ(first.status, 0) << first;
  EXPECT_THAT(first.err, HasSubstr("Measured bandwidth of the GPU"));
  std::set<std::string> names;
  const json rows = json::parse(first.out).at("benchmarks");
  for (const json& row : rows) names.insert(row.at("name").get<std::string>());
  EXPECT_THAT(names, ElementsAre("calculate_nabla4.default/generated/hip/R2B1/L8/fusion=on/arch=mi250x",
                                 "calculate_nabla4.default/reference/hip/R2B1/L8/arch=mi250x"));
  EXPECT_EQ(call(command + " --baseline 1 --replay", variables).status, 0);
  EXPECT_EQ(compared("1").at("method"), "paired");
  EXPECT_THAT(refusal(command + " --arch gfx942", variables), HasSubstr("but the device"));
}

TEST_F(CliGpu, NoWorkerMovesMoreThanThreeTimesTheBytesOfItsCases) {
  write("sum.stencil",
        "stencil sum\nin cell,K a\nin cell,K b\nin cell,K d\nin cell,K f\nout cell,K y\n"
        "s[c,k] = a[c,k] + b[c,k]\nt[c,k] = d[c,k] + f[c,k]\ny[c,k] <- s[c,k] + t[c,k]\n");
  const Reply reply =
      call("run sum.stencil --backend cuda --grid R2B2 --levels 40 --processes 1 --rounds 5",
           stand_in_environment() + " STAND_IN_ARCH=sm_80 STAND_IN_BYTES_FILE=" + path("bytes").string());
  ASSERT_EQ(reply.status, 0) << reply;
  constexpr double own_bytes = 5 * 1280 * 40 * 8;
  // Both fusion modes with all sets of inputs; and then their timing, with the bandwidth probe.
  // The timing gets a second try if the machine disturbed it.
  const std::vector<std::string> workers = split(trim(read("bytes")), '\n');
  ASSERT_THAT(workers.size(), ::testing::AnyOf(2, 3));
  for (const std::string& bytes : workers) {
    EXPECT_GT(std::stod(bytes), own_bytes);
    EXPECT_LE(std::stod(bytes), 3 * own_bytes);
  }
}

}  // namespace
}  // namespace stencilbench
