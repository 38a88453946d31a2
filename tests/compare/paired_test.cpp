#include "compare/paired.hpp"

#include <map>

#include "compare/calibration.hpp"
#include "compare/synthetic.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using ::testing::DoubleNear;

TEST(Statistics, PlainMeanHasStudentsError) {
  const Estimate mean = trimmed_mean({1, 2, 3, 4, 5}, 0);
  EXPECT_DOUBLE_EQ(mean.value, 3);
  EXPECT_DOUBLE_EQ(mean.standard_error, std::sqrt(0.5));
  EXPECT_NEAR(error_bound(mean, 0.025), 2.776445 * std::sqrt(0.5), 1e-6);
  EXPECT_EQ(trimmed_mean({7}, 0.2).degrees_of_freedom, 0);
}

TEST(Statistics, TrimmedMeanIgnoresHowFarAnOutlierLies) {
  // Winsorised, the values are 2, 2, 3, 4, 4.
  const Estimate mean = trimmed_mean({1000, 2, 3, 4, -50}, 0.2);
  EXPECT_DOUBLE_EQ(mean.value, 3);
  EXPECT_DOUBLE_EQ(mean.standard_error, std::sqrt(4.0 / 6));
  EXPECT_EQ(mean.degrees_of_freedom, 2);
}

TEST(Statistics, DifferenceHasWelchsDegreesOfFreedom) {
  const Estimate gap = difference({1, 3, 4}, {5, 4, 9});
  EXPECT_DOUBLE_EQ(gap.value, 4);
  EXPECT_DOUBLE_EQ(gap.standard_error, 5);
  EXPECT_NEAR(gap.degrees_of_freedom, 625 / (81.0 / 4 + 256.0 / 9), 1e-12);
}

TEST(Judge, NeedsARealChangeBeyondTheThreshold) {
  const auto verdict = [](double ratio, double error, int family) {
    return judge({std::log(ratio), error, 1000}, {.family_size = family}).verdict;
  };
  EXPECT_EQ(verdict(1.01, 0.001, 1), Verdict::unchanged);
  EXPECT_EQ(verdict(1.019, 0.001, 1), Verdict::inconclusive);
  EXPECT_EQ(verdict(1.021, 0.001, 1), Verdict::regressed);
  EXPECT_EQ(verdict(1 / 1.021, 0.001, 1), Verdict::improved);
  EXPECT_EQ(verdict(1.0, 0.02, 1), Verdict::inconclusive);
  EXPECT_EQ(verdict(1.025, 0.007, 1), Verdict::inconclusive) << "real, but possibly under half the threshold";
  EXPECT_EQ(verdict(1.2, 0.05, 1), Verdict::regressed);
  EXPECT_EQ(verdict(1.2, 0.05, 1000), Verdict::inconclusive);
}

TEST(Paired, PairsByProcessAndRound) {
  const std::vector<Sample> base = {{1, 1, 4}, {0, 0, 1}, {1, 0, 2}, {2, 0, 0}, {4, 0, 1}};
  const std::vector<Sample> candidate = {{0, 0, 2}, {0, 1, 99}, {1, 0, 6}, {1, 1, 12}, {2, 0, 1}, {3, 0, 1}};
  EXPECT_THAT(process_log_ratios(candidate, base),
              ElementsAre(DoubleNear(std::log(2), 1e-12), DoubleNear(std::log(3), 1e-12)));
}

TEST(Paired, OneProcessDecidesNothing) {
  const std::vector<double> one = {std::log(3)};
  EXPECT_TRUE(is_open({}, {}));
  EXPECT_TRUE(is_open(one, {}));
  const Judgement judgement = judge_paired(one, {});
  EXPECT_EQ(judgement.verdict, Verdict::inconclusive);
  EXPECT_DOUBLE_EQ(judgement.change.ratio, 3);
  EXPECT_FALSE(judgement.change.interval);
}

TEST(Paired, AClearAnswerEndsAtTheFirstLook) {
  EXPECT_TRUE(is_open(std::vector(3, 0.5), {}));
  EXPECT_FALSE(is_open(std::vector(4, 0.5), {}));
  EXPECT_FALSE(is_open(std::vector(4, 0.0), {}));
}

/// A simulated machine.
struct Conditions {
  /// Of the log ratio between processes, as memory placement causes it.
  double placement_spread = 0.015;
  /// The chances that a process, and a single call, is disturbed.
  double disturbed_processes = 0.03;
  double disturbed_calls = 0.05;
};

/// Whole processes differ by 25% and drift as they run, and single calls have a long right tail.
double simulated_process(Dice& dice, const Conditions& conditions, double ratio) {
  const double level = 0.25 * dice.uniform();
  const double drift = 0.01 * dice.normal();
  const double spread = conditions.placement_spread * (dice.chance(conditions.disturbed_processes) ? 4 : 1);
  const double placement = spread * dice.normal();
  const auto call = [&](int round) {
    const double delay = dice.chance(conditions.disturbed_calls) ? 0.5 : 0.02;
    return std::exp(level + drift * round + delay * dice.exponential());
  };
  std::vector<Sample> base;
  std::vector<Sample> candidate;
  for (int round = 0; round < 12; ++round) {
    base.push_back({0, round, call(round)});
    candidate.push_back({0, round, call(round) * ratio * std::exp(placement)});
  }
  return process_log_ratios(candidate, base).at(0);
}

/// Shares of the cases, but for `alarmed_suites`.
struct Rates {
  std::map<Verdict, double> verdicts;
  double covered = 0;
  double alarmed_suites = 0;
};

/// Samples suites of 20 cases as the driver does, with budgets of 20 to 30 processes.
template <class Process>
Rates simulate_suites(int suites, double ratio, Process next_process) {
  const DecisionRule rule{.family_size = 20};
  const double weight = 1.0 / (suites * rule.family_size);
  Rates rates;
  for (int suite = 0; suite < suites; ++suite) {
    bool alarm = false;
    for (int i = 0; i < rule.family_size; ++i) {
      const std::size_t budget = 20 + i % 11;
      std::vector<double> log_ratios;
      while (log_ratios.size() < budget && is_open(log_ratios, rule)) log_ratios.push_back(next_process());
      const auto [verdict, change] = judge_paired(log_ratios, rule);
      EXPECT_TRUE(log_ratios.size() == budget || verdict != Verdict::inconclusive);
      rates.verdicts[verdict] += weight;
      if (change.interval->low <= ratio && ratio <= change.interval->high) rates.covered += weight;
      alarm = alarm || verdict == Verdict::regressed;
    }
    if (alarm) rates.alarmed_suites += 1.0 / suites;
  }
  return rates;
}

Rates simulate_machine(int suites, double ratio, const Conditions& conditions = {}) {
  Dice dice(1);
  return simulate_suites(suites, ratio, [&] { return simulated_process(dice, conditions, ratio); });
}

Rates simulate_normal(int suites, double ratio, double spread) {
  Dice dice(2);
  return simulate_suites(suites, ratio, [&] { return std::log(ratio) + spread * dice.normal(); });
}

TEST(StoppingRule, IdenticalCodeMostlyEndsUnchanged) {
  Rates rates = simulate_machine(100, 1);
  EXPECT_LE(rates.alarmed_suites, 0.01);
  EXPECT_GE(rates.verdicts[Verdict::unchanged], 0.9);
  EXPECT_GE(rates.covered, 0.95);
}

TEST(StoppingRule, ABusyNeighbourCostsAnswersButCausesNoAlarms) {
  Rates rates =
      simulate_machine(100, 1, {.placement_spread = 0.04, .disturbed_processes = 0.2, .disturbed_calls = 0.4});
  EXPECT_LE(rates.alarmed_suites, 0.01);
  EXPECT_GE(rates.verdicts[Verdict::inconclusive], 0.5);
  EXPECT_GE(rates.covered, 0.95);
}

TEST(StoppingRule, HoldsAlphaWhereTheThresholdGivesNoShelter) {
  const Rates rates = simulate_normal(1000, 1, 0.5);
  EXPECT_LE(rates.alarmed_suites, 0.01);
  EXPECT_GE(rates.covered, 0.95);
}

TEST(StoppingRule, CatchesFivePercentAndMostlyThree) {
  EXPECT_GE(simulate_machine(15, 1.05, {.placement_spread = 0.025}).verdicts[Verdict::regressed], 0.95);
  EXPECT_GE(simulate_machine(15, 1 / 1.05).verdicts[Verdict::improved], 0.95);
  EXPECT_GE(simulate_machine(15, 1.03).verdicts[Verdict::regressed], 0.8);
}

TEST(StoppingRule, OnePercentIsHardlyEverARegression) {
  for (const double spread : {0.01, 0.025}) {
    EXPECT_LE(simulate_normal(200, 1.01, spread).verdicts[Verdict::regressed], 0.003) << spread;
  }
}

TEST(StoppingRule, AChangeAtTheThresholdIsSeldomUnchanged) {
  Rates rates = simulate_normal(100, 1.02, 0.015);
  EXPECT_LE(rates.verdicts[Verdict::unchanged], 0.025);
  EXPECT_GE(rates.covered, 0.95);
}

TEST(MeanRule, FiresAboveTenPercentOverTheMean) {
  const std::vector<double> earlier = {1, 1, 4};
  EXPECT_FALSE(exceeds_earlier_mean(2.19, earlier));
  EXPECT_TRUE(exceeds_earlier_mean(2.21, earlier));
  EXPECT_FALSE(exceeds_earlier_mean(2.21, earlier, 0.2));
  EXPECT_FALSE(exceeds_earlier_mean(5, {}));
}

}  // namespace
}  // namespace stencilbench
