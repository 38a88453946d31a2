#include "compare/comparison.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using Metrics = std::map<std::string, double>;

const Metrics two_kernels = {{"occupancy", 0.5},   {"occupancy/a", 0.5}, {"occupancy/b", 1}, {"spill_bytes", 0},
                             {"spill_bytes/a", 0}, {"spill_bytes/b", 0}, {"registers", 64},  {"registers/a", 64}};

/// The verdict, the method, the exit status and the note.
std::string untimed_outcome(const Metrics& before, Metrics changes) {
  changes.insert(before.begin(), before.end());
  const auto run_with = [](const Metrics& metrics, const char* uuid) {
    return stencilbench::Run{
        {.uuid = uuid, .finished = true},
        {{.name = "x", .status = CaseStatus::untimed, .compulsory_bytes = 1000000, .metrics = metrics}}};
  };
  const Comparison comparison = compare_runs(run_with(before, "1"), run_with(changes, "2"));
  const CaseComparison& result = comparison.cases.at(0);
  EXPECT_FALSE(result.change || comparison.geometric_mean) << "no time may be made up";
  return fmt::format("{} {} {}: {}", name_of(result.verdict), name_of(result.method), exit_status(comparison),
                     result.note);
}

TEST(CompiledFigures, ANewSpillOrLostOccupancyInAnyKernelIsARegression) {
  EXPECT_EQ(untimed_outcome(two_kernels, {}), "unchanged compiled 0: ");
  EXPECT_EQ(untimed_outcome(two_kernels, {{"occupancy/b", 0.75}}), "regressed compiled 1: b: occupancy 100% -> 75%");
  EXPECT_EQ(untimed_outcome(two_kernels, {{"spill_bytes", 8}, {"spill_bytes/b", 8}, {"occupancy/a", 0.75}}),
            "regressed compiled 1: b: spill bytes 0 -> 8; a: occupancy 50% -> 75%");
  EXPECT_EQ(untimed_outcome(two_kernels, {{"spill_bytes", 8}, {"spill_bytes/fresh", 8}}),
            "regressed compiled 1: worst kernel: spill bytes 0 -> 8");
}

TEST(CompiledFigures, RegistersAloneDecideNothing) {
  EXPECT_EQ(untimed_outcome(two_kernels, {{"registers", 60}, {"registers/a", 60}}),
            "unchanged compiled 0: a: registers 64 -> 60");
  EXPECT_EQ(untimed_outcome(two_kernels, {{"occupancy", 1}, {"occupancy/a", 1}}),
            "improved compiled 0: a: occupancy 50% -> 100%");
}

TEST(ModelledFigures, NeverGiveARegression) {
  EXPECT_THAT(untimed_outcome({{"modelled_bytes", 1e6}}, {{"modelled_bytes", 1.01e6}}),
              HasSubstr("unchanged modelled 0"));
  EXPECT_THAT(untimed_outcome({{"modelled_bytes", 1e6}}, {{"modelled_bytes", 2e6}}),
              HasSubstr("inconclusive modelled 0: modelled traffic"));
}

TEST(ModelledFigures, OnAModelGridOnlyAGrowingRatioIsInconclusive) {
  const Metrics before = {{"modelled_bytes", 1.5e6}, {"modelled_scale", 64}};
  EXPECT_EQ(untimed_outcome(before, {{"modelled_bytes", 2e6}}),
            "inconclusive modelled 0: modelled traffic 1.50 -> 2.00 times the compulsory bytes");
  EXPECT_EQ(untimed_outcome(before, {{"modelled_bytes", 1e6}}),
            "unchanged modelled 0: modelled traffic 1.50 -> 1.00 times the compulsory bytes");
}

}  // namespace
}  // namespace stencilbench
