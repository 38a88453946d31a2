#include "compare/history.hpp"

#include <functional>

#include "compare/synthetic.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using Shape = std::function<double(int run)>;

double level_shape(int /*run*/) { return 1; }
Shape step_at(int first_after, double ratio) {
  return [=](int run) { return run >= first_after ? ratio : 1; };
}

/// The true factors on each time. The reference and the probe exist if `machine` is given.
struct Story {
  int runs = 100;
  Shape code = level_shape;
  Shape machine;
  Shape reference = level_shape;
  /// Noise that the case, the reference and the probe share.
  double shared_noise = 0;
  /// The first run of another bundle.
  int new_bundle = 0;
};

Series series_of(const Story& story, std::uint64_t seed = 5) {
  Dice dice(seed);
  const auto noisy = [&](double value) { return value * std::exp(0.01 * dice.normal()); };
  Series series;
  for (int run = 0; run < story.runs; ++run) {
    const double machine = (story.machine ? story.machine(run) : 1) * std::exp(story.shared_noise * dice.normal());
    SeriesPoint point{.run_id = run,
                      .commit = fmt::format("c{}", run),
                      .bundle_digest = run < story.new_bundle ? "old" : "new",
                      .seconds = noisy(machine * story.code(run))};
    if (story.machine) {
      point.reference_seconds = noisy(2 * machine * story.reference(run));
      point.bytes_per_second = noisy(5e10 / machine);
    }
    series.points.push_back(point);
  }
  return series;
}

std::vector<HistoryChange> changes_of(const Series& series) { return analyse_history({series}).at(0).changes; }

void expect_step(const HistoryChange& change, int first_after, double ratio, ChangeCause cause) {
  EXPECT_EQ(change.kind, ChangeKind::step);
  EXPECT_EQ(change.from.commit, fmt::format("c{}", first_after - 1));
  EXPECT_EQ(change.to.commit, fmt::format("c{}", first_after));
  EXPECT_NEAR(change.ratio / ratio, 1, 0.02);
  EXPECT_EQ(change.cause, cause);
}

TEST(History, ABigStepDoesNotHideALaterSmallOne) {
  const auto code = [](int run) { return step_at(30, 3)(run) * step_at(70, 1.05)(run); };
  const auto changes = changes_of(series_of({.code = code, .new_bundle = 70}));
  ASSERT_EQ(changes.size(), 2);
  expect_step(changes[0], 30, 3, ChangeCause::unknown);
  expect_step(changes[1], 70, 1.05, ChangeCause::code);
}

TEST(History, FindsARegressionThatWasReverted) {
  const auto changes =
      changes_of(series_of({.runs = 500, .code = [](int run) { return run >= 200 && run < 208 ? 1.1 : 1; }}));
  ASSERT_EQ(changes.size(), 2);
  expect_step(changes[0], 200, 1.1, ChangeCause::unknown);
  expect_step(changes[1], 208, 1 / 1.1, ChangeCause::unknown);
}

TEST(History, FindsAStepInAShortSeriesAndAtTheEnd) {
  expect_step(changes_of(series_of({.runs = 10, .code = step_at(5, 1.2)})).at(0), 5, 1.2, ChangeCause::unknown);
  expect_step(changes_of(series_of({.code = step_at(97, 1.2)})).at(0), 97, 1.2, ChangeCause::unknown);
}

TEST(History, OutliersAndSmallStepsAreNoChanges) {
  const auto spikes = [](int run) { return run == 0 || run == 20 || (run >= 50 && run < 54) || run == 99 ? 3 : 1; };
  EXPECT_TRUE(changes_of(series_of({.code = spikes})).empty());
  EXPECT_TRUE(changes_of(series_of({.runs = 1000, .code = step_at(500, 1.01)})).empty());
}

TEST(History, SlowDriftIsOneChange) {
  const auto changes = changes_of(series_of({.runs = 300, .code = [](int run) { return std::pow(1.1, run / 299.0); }}));
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(changes[0].kind, ChangeKind::drift);
  EXPECT_NEAR(changes[0].ratio, 1.1, 0.01);
  EXPECT_EQ(changes[0].from.run_id, 0);
  EXPECT_EQ(changes[0].to.run_id, 299);
}

TEST(History, ASharedStepIsTheMachines) {
  for (const double shared_noise : {0.0, 0.03}) {
    const auto changes =
        changes_of(series_of({.machine = step_at(40, 1.3), .shared_noise = shared_noise, .new_bundle = 40}));
    ASSERT_EQ(changes.size(), 1);
    expect_step(changes[0], 40, 1.3, ChangeCause::machine);
  }
}

TEST(History, TheMachineDoesNotHideTheCode) {
  for (const double shared_noise : {0.0, 0.03}) {
    const auto changes = changes_of(series_of(
        {.code = step_at(40, 1.1), .machine = step_at(40, 1.3), .shared_noise = shared_noise, .new_bundle = 40}));
    EXPECT_EQ(changes.at(0).cause, ChangeCause::code) << shared_noise;
  }
}

TEST(History, AStepThatTheProbeDoesNotShareIsNotTheMachines) {
  Series series = series_of({.code = step_at(40, 1.3), .machine = level_shape, .reference = step_at(40, 1.3)});
  for (SeriesPoint& point : series.points) point.compiler = point.run_id < 40 ? "gcc 12" : "gcc 13";
  expect_step(changes_of(series).at(0), 40, 1.3, ChangeCause::toolchain);
}

TEST(History, TheReferenceCancelsANoisyMachine) {
  for (const double ratio : {1.06, 2.0}) {
    const auto changes = changes_of(
        series_of({.code = step_at(60, ratio), .machine = level_shape, .shared_noise = 0.12, .new_bundle = 60}));
    ASSERT_EQ(changes.size(), 1);
    expect_step(changes[0], 60, ratio, ChangeCause::code);
    EXPECT_TRUE(changes[0].relative_to_reference);
  }
}

TEST(History, AChangedReferenceIsNotAChangeOfTheCase) {
  for (const int new_bundle : {0, 50}) {
    EXPECT_TRUE(
        changes_of(
            series_of(
                {.machine = level_shape, .reference = step_at(50, 0.8), .shared_noise = 0.1, .new_bundle = new_bundle}))
            .empty());
  }
}

TEST(History, FewFalseAlarmsInTwoHundredSeries) {
  Dice dice(6);
  std::vector<Series> all(200);
  for (std::size_t i = 0; i < all.size(); ++i) {
    double wander = 0;
    for (int run = 0; run < 300; ++run) {
      wander = 0.5 * wander + 0.03 * dice.normal();
      const double skewed = 0.05 * dice.exponential();
      const double outlier = dice.chance(0.03) ? dice.uniform() : 0;
      all[i].points.push_back({.seconds = std::exp((i % 2 == 0 ? wander : skewed) + outlier)});
    }
  }
  int alarmed = 0;
  for (const SeriesHistory& history : analyse_history(all)) alarmed += history.changes.empty() ? 0 : 1;
  EXPECT_LE(alarmed, 2);
}

TEST(History, CopesWithDegenerateSeries) {
  for (int runs = 0; runs < 12; ++runs) {
    Series series{.points = std::vector<SeriesPoint>(runs, {.seconds = 1})};
    series.points.push_back({.seconds = 0});
    series.points.push_back({.seconds = std::nan("")});
    const SeriesHistory history = analyse_history({series}).at(0);
    EXPECT_EQ(history.series.points.size(), runs);
    EXPECT_TRUE(history.changes.empty());
  }
  EXPECT_THAT(user_error_of([] { analyse_history({}, {.threshold = 0}); }), HasSubstr("threshold"));
}

TEST(History, DisturbedRunsMakeNoStepAndHideNone) {
  Series series = series_of({.code = step_at(50, 1.1)});
  for (int run = 80; run < 100; ++run) series.points[run].seconds *= 2;
  EXPECT_EQ(changes_of(series).size(), 2);
  for (int run = 80; run < 100; ++run) series.points[run].disturbed = true;
  const std::vector<HistoryChange> changes = changes_of(series);
  ASSERT_EQ(changes.size(), 1);
  expect_step(changes[0], 50, 1.1, ChangeCause::unknown);
}

TEST(History, AStepEndsAtTheOneRunWithNewCode) {
  // The first run of the new code is an outlier, so the times alone put the step anywhere from 5 to 7.
  const auto code = [](int run) { return run < 6 ? 1 : run == 6 ? 9 : 7; };
  Series series = series_of({.runs = 11, .code = code, .new_bundle = 6});
  expect_step(changes_of(series).at(0), 6, 7, ChangeCause::code);

  series.points[6].bundle_digest = "between";
  const HistoryChange change = changes_of(series).at(0);
  EXPECT_EQ(change.from.run_id, 5);
  EXPECT_EQ(change.to.run_id, 7);
  EXPECT_EQ(change.new_code, (std::vector{series.points[6], series.points[7]}));
}

TEST(History, ANewWayOfTimingIsNotBlamedOnTheCode) {
  Series series = series_of({.code = step_at(50, 1.1), .new_bundle = 50});
  for (int run = 50; run < 100; ++run) series.points[run].method = "another";
  expect_step(changes_of(series).at(0), 50, 1.1, ChangeCause::toolchain);
}

}  // namespace
}  // namespace stencilbench
