#include "cli/cli_fixture.hpp"
#include "testing/gpu_stand_ins.hpp"

namespace stencilbench {
namespace {

class CliTune : public Cli {
 protected:
  void write_choice(const std::string& file, int distance) const {
    const json entry = {{"variant", "mine.default"},
                        {"tuned_for", {{"target", "cpu"}, {"levels", 64}}},
                        {"kernels", {{"compute_b", {{"prefetch_distance", distance}}}}}};
    write(file, json{{"format", "stencilbench-schedules"}, {"version", 1}, {"entries", json::array({entry})}}.dump());
  }
};

TEST_F(CliTune, WritesAFileThatFitsTheSameOptionsAndNoChangedStencil) {
  // No gain reaches this threshold, so noise cannot decide the test.
  const Reply tuned = call("tune mine.stencil --out tuned.json --budget 0.001 --threshold 900%" + small_matrix);
  ASSERT_EQ(tuned.status, 0) << tuned;
  EXPECT_THAT(tuned.out, AllOf(ContainsRegex("timed [1-9] candidate"), HasSubstr("0 of 1 call got faster")));
  const json entry = json::parse(read("tuned.json")).at("entries").at(0);
  EXPECT_EQ(entry.at("tuned_for").at("levels"), 64);
  EXPECT_TRUE(entry.at("kernels").empty());
  const std::string command = "run mine.stencil --schedules tuned.json" + quick;
  const Reply fitting = call(command);
  EXPECT_EQ(fitting.status, 0);
  EXPECT_THAT(fitting.err, Not(HasSubstr("tuned.json")));
  write("mine.stencil", replaced(fast_stencil(), "+ 1", "+ 2"));
  EXPECT_THAT(fine(command), HasSubstr("tuned.json no longer fits"));
}

TEST_F(CliTune, VariantsShareTheBudgetAndTheSameCommandGoesOnWithThoseLeft) {
  write("mine.stencil",
        replaced(fast_stencil(), "scalar", "switch bool more = false\nvariant one\nvariant two: more = true\nscalar"));
  const std::string command = "tune mine.stencil --out tuned.json --budget 0.001 --threshold 900%" + small_matrix;
  EXPECT_THAT(fine(command), HasSubstr("mine.two on R2B1\n  not tuned"));
  EXPECT_THAT(fine(command), HasSubstr("mine.one on R2B1\n  not tuned"));
}

TEST_F(CliTune, ExplainValidateAndSuitesUseTheFile) {
  write_choice("suites/tuned.json", 37);
  const std::string options = " mine.stencil --grid R2B1 --levels 64 --schedules suites/tuned.json";
  const json shown = json::parse(fine("explain --show schedule" + options));
  EXPECT_EQ(shown.at("cases").at(0).at("kernels").at(0).at("schedule").at("prefetch_distance"), 37);
  EXPECT_THAT(fine("explain" + options), HasSubstr("from suites/tuned.json: compute_b: prefetch_distance 37"));
  EXPECT_THAT(fine("validate --fusion on" + options), HasSubstr("1 case passed"));
  write("suites/all.json", R"({"entries": [{"select": "../mine.stencil", "schedules": "tuned.json"}]})");
  EXPECT_THAT(call("run --suite suites/all.json --compile-only --grid R2B1 --fusion on --levels 9").err,
              HasSubstr("it was tuned for levels 64, not 9"));
}

TEST_F(CliTune, SearchesGpuChoicesOnADeviceAndNeverOnTheEmulator) {
  const std::string command = "tune mine.stencil --out gpu.json --grid R2B1 --levels 8 --budget 0.001 --backend ";
  EXPECT_THAT(refusal(command + "emulated"), HasSubstr("never gives"));
  EXPECT_FALSE(has("gpu.json"));
  const Reply reply = call(command + "hip --cache warm --threshold 900%", stand_in_environment());
  ASSERT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, AllOf(HasSubstr("timed 3 candidates"), HasSubstr("not a GPU"), Not(HasSubstr("left out"))));
  const json conditions = json::parse(read("gpu.json")).at("entries").at(0).at("tuned_for");
  EXPECT_EQ(conditions.at("target"), "mi300a");
  EXPECT_THAT(conditions.at("machine").get<std::string>(), HasSubstr("stand-in"));
}

TEST_F(CliTune, BadUsageIsRefusedBeforeAnyWork) {
  EXPECT_THAT(refusal("tune mine.stencil"), HasSubstr("--out FILE"));
  EXPECT_THAT(refusal("tune mine.stencil --out mine.stencil"), HasSubstr("left as it is"));
  EXPECT_EQ(read("mine.stencil"), fast_stencil());
  EXPECT_THAT(refusal("run mine.stencil --schedules absent.json"), HasSubstr("absent.json"));
  write_choice("tuned.json", 9999);
  EXPECT_THAT(refusal("run mine.stencil --schedules tuned.json"), HasSubstr("tuned.json: entry 1: compute_b: "));
  write_choice("tuned.json", 8);
  EXPECT_THAT(refusal("run mine.stencil --schedules tuned.json --ablate"), HasSubstr("cannot be combined"));
}

}  // namespace
}  // namespace stencilbench
