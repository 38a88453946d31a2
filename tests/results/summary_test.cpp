#include "results/summary.hpp"

#include "results/aliases.hpp"
#include "results/case_facts.hpp"
#include "results/sample_run.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

TEST(CaseName, ListsFusionExceptForReferencesAndThenTheAxes) {
  CaseConfig config = {
      "vn", "lam", ImplementationKind::generated, "cpu", "R2B4", 80, Fusion::on, 1, 2, CacheState::cold, {}};
  EXPECT_EQ(case_name(config), "vn.lam/generated/cpu/R2B4/L80/fusion=on");
  config.implementation = ImplementationKind::reference;
  config.axes = {{"threads", "1"}, {"cache", "warm"}};
  EXPECT_EQ(case_name(config), "vn.lam/reference/cpu/R2B4/L80/cache=warm/threads=1");
}

TEST(Summary, QuantilesInterpolate) {
  EXPECT_EQ(median({3, 1, 2}), 2);
  EXPECT_EQ(median({4, 1, 2, 3}), 2.5);
  EXPECT_EQ(quantile({10, 20, 30}, 0.25), 15);
  EXPECT_EQ(quantile({10, 20, 30}, 1), 30);
  EXPECT_THROW(median({}), InternalError);
}

TEST(Summary, SpreadIgnoresAnOutlier) {
  const std::vector<Sample> samples = {{1, 0, 9}, {1, 1, 10}, {1, 2, 11}, {0, 0, 10}, {0, 1, 1000}};
  EXPECT_EQ(typical_seconds(samples), 10);
  EXPECT_THAT(process_medians(samples), ElementsAre(505, 10));
  EXPECT_DOUBLE_EQ(relative_spread(samples), 0.14826);
  EXPECT_EQ(relative_spread({{0, 0, 1}}), 0);
}

TEST(Summary, RatiosPairByProcessAndRound) {
  EXPECT_EQ(paired_ratio({{0, 0, 2}, {0, 1, 20}, {1, 0, 300}, {5, 5, 1}}, {{1, 0, 100}, {0, 1, 10}, {0, 0, 1}}), 2);
  EXPECT_EQ(paired_ratio({{0, 0, 2}}, {{1, 0, 2}}), std::nullopt);
}

TEST(Summary, BandwidthIsTheBestKernelsMedianUnderTheSameConditions) {
  auto run = sample_run();
  run.bandwidth.insert(
      run.bandwidth.end(),
      {{"copy", 2, CacheState::cold, 9e10}, {"copy", 2, CacheState::cold, 1e10}, {"copy", 2, CacheState::warm, 8e10}});
  EXPECT_EQ(measured_bandwidth(run, 2, CacheState::cold), 4e10);
  EXPECT_EQ(measured_bandwidth(run, 1, CacheState::cold), std::nullopt);
  EXPECT_EQ(bandwidth_fraction(run, run.cases[0]), 0.5);
  EXPECT_EQ(bandwidth_fraction(run, run.cases[2]), std::nullopt);
  EXPECT_EQ(find_case(run, run.cases[1].name), &run.cases[1]);
  EXPECT_EQ(find_case(run, "vn"), nullptr);
}

TEST(Summary, ArithmeticBindsACaseThatIsNearerToItsPeakThanToTheBandwidth) {
  auto run = sample_run();
  CaseResult& result = run.cases[0];
  EXPECT_EQ(binding_arithmetic_fraction(run, result), std::nullopt);
  result.metrics[fact::peak_operations] = 1e9 / typical_seconds(result.samples);
  const auto with_operations = [&](double operations) {
    result.metrics[fact::operations] = operations;
    return binding_arithmetic_fraction(run, result);
  };
  EXPECT_EQ(with_operations(0.4e9), std::nullopt);
  EXPECT_NEAR(with_operations(0.7e9).value_or(0), 0.7, 1e-9);
  EXPECT_NEAR(share_above_limit(run, result).value_or(0), 0.3, 1e-9);
  EXPECT_EQ(with_operations(1.5e9), std::nullopt);
}

TEST(Summary, TimesAndUuidsHaveTheirStandardForms) {
  EXPECT_EQ(utc_text(86'399), "1970-01-01T23:59:59Z");
  EXPECT_THAT(new_uuid(),
              ::testing::MatchesRegex("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  EXPECT_NE(new_uuid(), new_uuid());
}

TEST(Aliases, RenameWholeNamesVariantsAndStencilsInChains) {
  Aliases aliases;
  aliases.add("a", "b");
  aliases.add("b", "c");
  aliases.add("a.old", "d.new");
  aliases.add("a.old/cpu/L1", "special");
  EXPECT_EQ(aliases.current_name("a.lam/cpu/share=0.5"), "c.lam/cpu/share=0.5");
  EXPECT_EQ(aliases.current_name("a.old/cpu/L80"), "d.new/cpu/L80");
  EXPECT_EQ(aliases.current_name("a.old/cpu/L1"), "special");
  EXPECT_EQ(aliases.current_name("ab.lam/a"), "ab.lam/a");
}

TEST(Aliases, RefuseCyclesAndContradictions) {
  Aliases aliases;
  aliases.add("a.x", "b.x");
  EXPECT_THAT(user_error_of([&] { aliases.add("b", "a"); }), HasSubstr("cycle"));
  EXPECT_THAT(user_error_of([&] { aliases.add("c", "c"); }), HasSubstr("cycle"));
  EXPECT_THAT(user_error_of([&] { aliases.add("c", "c.grows"); }), HasSubstr("cycle"));
  EXPECT_THAT(user_error_of([&] { aliases.add("a.x", "z"); }), HasSubstr("already an alias of 'b.x'"));
  EXPECT_THAT(user_error_of([&] { aliases.add("", "z"); }), HasSubstr("needs an old and a new name"));
  EXPECT_EQ(aliases.renames().size(), 1);
}

}  // namespace
}  // namespace stencilbench
