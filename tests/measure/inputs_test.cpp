#include <numeric>

#include "device/cpu_team.hpp"
#include "measure/sample_call.hpp"
#include "measure/timing/bench.hpp"
#include "measure/timing/timing.hpp"
#include "support/process.hpp"

namespace stencilbench {
namespace {

TEST(Inputs, DependOnNeitherThreadsNorPlacement) {
  const SampleCall sample;
  const CpuTeam three(Compiler().build(team_bundle(), "the team").object, 3);
  for (const InputSet set : {InputSet::test, InputSet::model}) {
    const CallData alone = sample.inputs(set).make_call(sample.team);
    const CallData shared = sample.inputs(set).make_call(three, 17);
    for (const auto& [name, field] : alone.fields)
      EXPECT_EQ(values_of(field), values_of(shared.fields.at(name))) << name;
    EXPECT_NE(value_at(alone.fields.at("b"), 0, 0), value_at(alone.fields.at("flux"), 0, 0));
  }
  const auto fail_late = [](std::int64_t begin, std::int64_t) {
    if (begin > 0) fail("part from {}", begin);
  };
  EXPECT_EQ(user_error_of([&] { three.share(9, fail_late); }), "part from 3");
}

TEST(Inputs, FillTheirRangesAndStayInThem) {
  const SampleCall sample("R2B1");
  const auto extremes = [&](InputSet set, const char* name, int level) {
    const Field field = sample.inputs(set).make_field(sample.program.argument(name), sample.team);
    std::set<double> seen;
    for (int cell = 0; cell < field.layout().elements; ++cell) seen.insert(value_at(field, cell, level));
    return std::pair(*seen.begin(), *seen.rbegin());
  };
  for (int k = 0; k < 11; ++k) {
    EXPECT_THAT(extremes(InputSet::test, "shift", k), ::testing::Pair(-k, 10 - k));
    EXPECT_THAT(extremes(InputSet::model, "shift", k), ::testing::Pair(std::max(-1, -k), std::min(1, 10 - k)));
  }
  using ::testing::DoubleNear;
  EXPECT_THAT(extremes(InputSet::test, "a", 3), ::testing::Pair(DoubleNear(0.525, 0.025), DoubleNear(1.475, 0.025)));
  EXPECT_THAT(extremes(InputSet::model, "a", 3), ::testing::Pair(DoubleNear(2.025, 0.025), DoubleNear(2.975, 0.025)));
}

TEST(Inputs, MasksHaveTheShareAndThePatternAskedFor) {
  const SampleCall sample("R2B3", 40);
  for (const double share : {0.0, 0.05, 0.3, 0.5, 1.0}) {
    std::map<bool, double> changes;
    for (const bool clustered : {false, true}) {
      const std::vector<double> mask =
          values_of(sample.inputs(InputSet::model, {{"mask_share", share}, {"mask_pattern", clustered}})
                        .make_field(sample.program.argument("mask"), sample.team));
      EXPECT_NEAR(std::accumulate(mask.begin(), mask.end(), 0.0) / mask.size(), share, 0.2 * share * (1 - share));
      for (std::size_t i = 1; i < mask.size(); ++i)
        changes[clustered] += mask[i] != mask[i - 1] ? 1.0 / mask.size() : 0;
    }
    EXPECT_NEAR(changes[false], 2 * share * (1 - share), 0.01);
    EXPECT_LE(changes[true], changes[false] / 5);
  }
  EXPECT_THAT(user_error_of([&] {
                sample.inputs(InputSet::model, {{"mask_share", 5}});
              }),
              HasSubstr("the share of true values in mask is 5, but must be from 0 to 1"));
}

TEST(Scalars, TheTestDomainIsCutShortUnlessItIsGiven) {
  const SampleCall sample;
  const auto domain = [&](InputSet set, const Scalars& given) {
    const Scalars scalars = sample.inputs(set, given).scalars();
    return std::vector{scalars.at("horizontal_start"), scalars.at("horizontal_end")};
  };
  EXPECT_THAT(domain(InputSet::model, {}), ElementsAre(2, 58));
  EXPECT_THAT(domain(InputSet::test, {}), ElementsAre(3, 56));
  EXPECT_THAT(domain(InputSet::test, {{"horizontal_end", 20}}), ElementsAre(3, 20));
  EXPECT_THAT(domain(InputSet::test, {{"horizontal_start", 57}}), ElementsAre(57, 58));
}

TEST(Timing, EachImplementationHasOneTurnARound) {
  const auto turns_for = [](std::uint64_t seed) {
    std::vector<std::size_t> turns;
    const auto seconds = time_interleaved(3, 60, seed, [&](std::size_t implementation) {
      turns.push_back(implementation);
      return static_cast<double>(turns.size());
    });
    EXPECT_EQ(turns.size(), 180);
    for (std::size_t turn = 0; turn < turns.size(); ++turn) EXPECT_EQ(seconds.at(turns[turn]).at(turn / 3), turn + 1);
    return turns;
  };
  const std::vector<std::size_t> turns = turns_for(1);
  std::set<std::vector<std::size_t>> orders;
  for (std::size_t i = 0; i + 3 <= turns.size(); i += 3) orders.insert({turns[i], turns[i + 1], turns[i + 2]});
  EXPECT_THAT(orders, AllOf(::testing::SizeIs(6), ::testing::Each(::testing::UnorderedElementsAre(0, 1, 2))));
  EXPECT_EQ(turns_for(1), turns);
  EXPECT_NE(turns_for(2), turns);
}

// The library reads its variables before main(), so this takes a new process.
TEST(Timing, IgnoresTheVariablesOfGoogleBenchmark) {
  const ScratchFolder folder;
  const ProcessResult result = run_process(
      {"env", "BENCHMARK_FILTER=nothing", "BENCHMARK_REPETITIONS=3", "BENCHMARK_LIST_TESTS=true",
       "BENCHMARK_ENABLE_RANDOM_INTERLEAVING=true", "BENCHMARK_MIN_WARMUP_TIME=1000", "BENCHMARK_MIN_TIME=1000",
       "BENCHMARK_REPORT_AGGREGATES_ONLY=true", "BENCHMARK_FORMAT=csv", "BENCHMARK_TIME_UNIT=ms",
       "BENCHMARK_OUT=stray.json", this_program(), "--gtest_filter=Timing.EachImplementationHasOneTurnARound"},
      {.folder = folder.path()});
  EXPECT_THAT(result.output, HasSubstr("[  PASSED  ] 1 test"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Timing, InPlaceOutputsNeverDrift) {
  const SampleCall sample;
  const Executable right = Compiler().build(sample.bundle("KERNEL(reference, right();)"), "the reference");
  for (const CacheState cache : {CacheState::cold, CacheState::warm}) {
    CallData call = sample.inputs(InputSet::model).make_call(sample.team);
    const double after_one_call = value_at(call.fields.at("w"), 9, 4) + value_at(call.fields.at("a"), 9, 4);
    const std::unique_ptr<Bench> bench = make_cpu_bench(call, sample.team, cache, 0);
    bench->add(right, {});
    bench->add(right, {});
    for (const std::size_t implementation : {1, 0, 0, 1}) {
      bench->time(implementation);
      EXPECT_EQ(value_at(call.fields.at("w"), 9, 4), after_one_call);
    }
  }
}

}  // namespace
}  // namespace stencilbench
