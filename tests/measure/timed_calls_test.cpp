#include <algorithm>
#include <cmath>
#include <span>

#include "device/emulator/emulator.hpp"
#include "measure/sample_call.hpp"
#include "measure/timing/bandwidth.hpp"
#include "measure/timing/disturbance.hpp"

namespace stencilbench {
namespace {

using ::testing::Optional;

class TimedCalls : public ::testing::Test {
 protected:
  TimedCalls() {
    outputs_.emplace("b", inputs_.make_field(sample_.program.argument("b"), sample_.team));
    summary_["b"] = summarize_output(outputs_.at("b"), 1e-12, sample_.team);
  }

  double& b(int element, int level) {
    const Field& field = outputs_.at("b");
    return static_cast<double*>(field.data())[field.layout().offset(element, 0, level)];
  }
  std::optional<std::string> departure() const { return find_departure(outputs_, summary_, sample_.team); }

  SampleCall sample_;
  RandomInputs inputs_ = sample_.inputs(InputSet::model);
  Fields outputs_;
  ResultSummary summary_;
};

TEST_F(TimedCalls, ASummaryAllowsRoundingAndNothingMore) {
  b(17, 3) += 1e-13;
  EXPECT_EQ(departure(), std::nullopt);
  b(17, 3) += 1e-9;
  EXPECT_THAT(departure(), Optional(HasSubstr("b at elements 17 to 17")));
  b(17, 3) = NAN;
  EXPECT_THAT(departure(), Optional(HasSubstr("not finite")));
}

TEST_F(TimedCalls, SpotsShowASkippedCallHoweverSmallItsEffect) {
  std::vector<double> values(4096, 1.0);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(values));
  SpotChecks spots(8, 64, 1);
  spots.watch(
      {"b", ValueType::real, std::ssize(bytes),
       [&](std::int64_t at, std::span<std::byte> to) { std::copy_n(&bytes[at], to.size(), to.data()); },
       [&](std::int64_t at, std::span<const std::byte> from) { std::copy(from.begin(), from.end(), &bytes[at]); }});
  const auto call = [&](double result, std::size_t count) {
    spots.reset();
    std::fill_n(values.begin(), count, result);
  };
  call(1 + 1e-14, values.size());
  const SpotChecks::Snapshot first = spots.read();
  call(1 + 2e-14, values.size());
  EXPECT_EQ(spots.find_fault(first, summary_), std::nullopt);
  call(1 + 1e-14, values.size() * 7 / 8);
  EXPECT_THAT(spots.find_fault(first, summary_), Optional(HasSubstr("did not write")));
  call(1.001, values.size());
  EXPECT_THAT(spots.find_fault(first, summary_), Optional(HasSubstr("is 1.001")));
}

TEST(Disturbances, RoundsAreChosenByLostTimeAndNeverByWhichSideWasSlower) {
  const std::vector<RoundTiming> rounds = {{{9, 1}, 0}, {{1, 1}, 0.8}, {{1, 9}, 0.01}, {{5, 5}, 0.6}, {{1, 1}, 0}};
  EXPECT_FALSE(rounds[2].was_interrupted());
  EXPECT_TRUE(rounds[3].was_interrupted());
  const auto lost_in_kept = [](const std::vector<RoundTiming>& all) {
    std::vector<double> lost;
    for (const RoundTiming& round : least_interrupted(all, 4)) lost.push_back(round.lost_seconds);
    return lost;
  };
  std::vector<RoundTiming> swapped = rounds;
  for (RoundTiming& round : swapped) std::swap(round.seconds[0], round.seconds[1]);
  EXPECT_THAT(lost_in_kept(rounds), ElementsAre(0, 0.01, 0.6, 0));
  EXPECT_EQ(lost_in_kept(swapped), lost_in_kept(rounds));
  EXPECT_FALSE((RoundTiming{{1e-6, 1e-6}, 50e-6}.was_interrupted()));
}

TEST(Disturbances, EachSignCountsOnlyBeyondItsLimit) {
  const Disturbance quiet{.rounds = 20, .interrupted_rounds = 5, .stolen_share = 0.03, .probe_spread = 0.12};
  EXPECT_FALSE(quiet.is_serious());
  EXPECT_EQ(quiet.reasons(), "");
  const Disturbance busy{.rounds = 20, .interrupted_rounds = 18, .stolen_share = 0.37, .probe_spread = 0.68};
  EXPECT_EQ(combined({quiet, busy}).reasons(),
            "other work took a processor in 23 of 40 rounds; the hypervisor took 20% of the processors' time; the "
            "memory bandwidth varied by 40%");
  EXPECT_TRUE((Disturbance{.rounds = 20, .stolen_share = 0.2}.is_serious()));
  EXPECT_TRUE((Disturbance{.rounds = 20, .probe_spread = 0.4}.is_serious()));
}

TEST(Disturbances, StolenTimeIsThatOfOurProcessors) {
  const ProcessorTicks ticks = parse_processor_ticks(
      "cpu  900 0 90 5000 0 0 0 900 0 0\ncpu0 500 0 50 10 0 0 0 880 0 0\ncpu1 60 5 10 999 7 2 3 20 0 0\nintr 5\n", {1});
  EXPECT_EQ(ticks.busy, 80);
  EXPECT_EQ(stolen_share({}, ticks), 0.2);
  EXPECT_EQ(stolen_share({}, {.busy = 2, .stolen = 1}), 0);
}

TEST(Probe, HasTheSizeOfItsCase) {
  const Executable code = Compiler().build(bandwidth_probe_bundle(), "the probe");
  const Team team;
  for (const std::int64_t bytes : {1 << 17, 1 << 21}) {
    BandwidthProbe probe(code, bytes, 0.25, team, CacheState::cold, 0);
    EXPECT_NEAR(probe.bytes() / static_cast<double>(bytes), 1, 0.01);
    EXPECT_GT(probe.peak_operations(), 0);
  }
}

TEST(Probe, WritesTheGivenShareOfItsStreams) {
  const Team team;
  constexpr std::int64_t length = 808;
  const Mesh array{{.cells = 8 * length, .edges = 8 * length}};
  for (const bool on_gpu : {false, true}) {
    Bundle bundle = on_gpu ? bandwidth_probe_bundle(gpu_model_named("h100")) : bandwidth_probe_bundle();
    bundle.plan.resize(1);
    if (on_gpu) bundle.backend = Backend::emulated;
    const Executable code = Compiler().build(bundle, "the probe");
    for (const double share : {0.0, 0.19, 0.5, 1.0}) {
      CallData call{&array, {{"nlev", 3}, {"length", length}, {"written", share}, {"turns", 0}}};
      Field& a = call.fields.try_emplace("a", ValueType::real, Shape{ElementKind::cell}, array.counts, 3).first->second;
      const std::span values(static_cast<double*>(a.data()), array.counts.cells);
      std::ranges::fill(values, 2);
      Field& b = call.fields.try_emplace("b", ValueType::real, Shape{ElementKind::edge}, array.counts, 3).first->second;
      b.copy_from(a, team);
      Emulator emulator;
      const auto bench = make_bench(call, team, CacheState::warm, 0, on_gpu ? &emulator : nullptr, Outputs::checked);
      bench->add(code, {});
      const auto* after = static_cast<const double*>(bench->results().at("a").data());
      EXPECT_NEAR(static_cast<double>(std::count(after, after + values.size(), 1)) / 8 / length, share, 0.005)
          << on_gpu;
    }
  }
}

}  // namespace
}  // namespace stencilbench
