// What a run does about timed calls that go wrong, and about a busy machine.

#include "cli/cli_fixture.hpp"
#include "target/cpu.hpp"

namespace stencilbench {
namespace {

class CliTiming : public Cli {
 protected:
  /// Emits mine.stencil's bundle with `body` as its kernel. There, right() does the real work, and `calls` counts.
  void emit_kernel(const std::string& folder, const std::string& body) const {
    fine("explain mine.stencil --grid R2B1 --levels 64 --emit " + folder);
    const std::string source =
        replaced(read(folder + "/kernels.cpp"), "extern \"C\" void compute_b(", "void real_work(");
    write(folder + "/kernels.cpp", source + R"(
      extern "C" void compute_b(const sb_call* call) {
        static int calls = 0;
        ++calls;
        const auto right = [&] { real_work(call); };
        double* b = nullptr;
        for (int i = 0; i < call->argument_count; ++i) {
          if (__builtin_strcmp(call->arguments[i].name, "b") == 0) b = static_cast<double*>(call->arguments[i].data);
        })" + body + "}\n");
  }

  Reply on_one_processor(const std::string& arguments) const {
    return shell(fmt::format("exec taskset -c {} '" STENCILBENCH_PROGRAM "' {}", host_cpu().processors[0], arguments));
  }
};

TEST_F(CliTiming, CodeThatGoesWrongAfterValidationGetsNoTime) {
  emit_kernel("stops", "if (calls < 15) right();");
  emit_kernel("skips-once", "if (calls != 15) right();");
  emit_kernel("one-point", "right(); if (calls >= 15) b[5000] += 1e-3;");
  emit_kernel("jitters", "right(); if (calls % 2 == 0) b[5000] *= 1 + 1e-15;");
  const std::string table = expect(3,
                                   "run --bundle stops --bundle skips-once --bundle one-point --bundle jitters "
                                   "--grid R2B1 --levels 64 --threads 1 --fusion on --processes 1 --rounds 20");
  for (const std::string folder : {"stops", "skips-once", "one-point"})
    EXPECT_THAT(table, ContainsRegex("FAILED [^\n]*bundle=" + folder + "/[^\n]*went wrong in a timed call"));
  std::map<std::string, int> samples;
  const json document = json::parse(fine("export"));
  for (const json& row : document.at("benchmarks")) ++samples[row.at("name")];
  EXPECT_THAT(samples, ElementsAre(::testing::Pair(HasSubstr("bundle=jitters"), 20),
                                   ::testing::Pair(HasSubstr("/generated/"), 20)));
}

TEST_F(CliTiming, ThreadsThatMustWaitForAProcessorMarkTheRunEverywhere) {
  write("mine.stencil", slow_stencil());
  const Reply reply =
      on_one_processor("run mine.stencil --grid R2B2 --levels 16 --threads 2 --fusion on --processes 1 --rounds 3");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, AllOf(HasSubstr("mine.default (disturbed)"), HasSubstr("Warning: This run was disturbed")));
  const json document = json::parse(fine("export"));
  EXPECT_EQ(document.at("context").at("stencilbench").at("disturbed"), true);
  ASSERT_EQ(document.at("benchmarks").size(), 3);
  EXPECT_THAT(document["benchmarks"][0].at("disturbance").get<std::string>(), HasSubstr("other work took a processor"));
  EXPECT_THAT(fine("history"), HasSubstr("1 disturbed run left out"));
  fine("report --out report");
  EXPECT_THAT(read("report/index.html"), HasSubstr("This run was disturbed"));
}

TEST_F(CliTiming, AnotherThreadCountIsReplayedAndNeverIdentical) {
  if (host_cpu().usable_cores < 2) GTEST_SKIP() << "it takes two cores";
  const std::string run = "run mine.stencil --grid R2B1 --levels 8 --fusion on --processes 1 --rounds 3";
  fine(run);
  fine("baseline save all-cores");
  EXPECT_EQ(on_one_processor(run + " --baseline all-cores --budget 0.001").status, 0);
  const json result = compared("all-cores");
  EXPECT_EQ(result.at("method"), "paired");
  EXPECT_THAT(result.at("note").get<std::string>(), HasSubstr("different thread counts"));
}

}  // namespace
}  // namespace stencilbench
