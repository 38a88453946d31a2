// The search, on a made-up machine whose clock and timings the test decides.

#include <cmath>
#include <functional>
#include <random>
#include <set>
#include <utility>

#include "driver/tuning/candidate_pool.hpp"
#include "driver/tuning/search.hpp"
#include "driver/tuning_fixture.hpp"
#include "optimizer/pipeline.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

using Outcome = SearchResult::Outcome;

class MadeUpTrials : public Trials {
 public:
  std::function<double(const Bundle&, Care)> time_of = [](const Bundle&, Care) { return 1; };
  std::function<bool(const Bundle&, Care)> is_wrong = [](const Bundle&, Care) { return false; };
  /// The seconds that one candidate takes to compile. The other steps are in proportion.
  double slowness = 0.01;
  std::multiset<std::string> compiled;

  double seconds() const override { return clock_; }
  int parallel_jobs() const override { return 2; }

  void compile(const Candidates& candidates) override {
    clock_ += slowness * std::ceil(static_cast<double>(candidates.size()) / 2);
    for (const Candidate* candidate : candidates) compiled.insert(code_digest(code_of(candidate)));
  }

  void validate(const Candidates& candidates, Care care) override {
    clock_ += slowness * (1 + 0.2 * static_cast<double>(candidates.size())) * (care == Care::screening ? 1 : 2);
    for (Candidate* candidate : candidates) {
      validated_.emplace(candidate, care);
      if (is_wrong(code_of(candidate), care)) candidate->code.fail_with("b is wrong");
    }
  }

  std::vector<double> time(const Candidates& candidates, Care care) override {
    clock_ += slowness * (0.2 + 0.15 * static_cast<double>(candidates.size()));
    std::vector<double> log_ratios;
    for (const Candidate* candidate : candidates) {
      EXPECT_TRUE(candidate->is_live() && validated_.contains({candidate, care})) << "timed before it passed";
      log_ratios.push_back(std::log(time_of(code_of(candidate), care) / time_of(code_of(candidates[0]), care)));
    }
    return log_ratios;
  }

 private:
  static const Bundle& code_of(const Candidate* candidate) { return candidate->code.implementation.executable.bundle; }

  double clock_ = 100;
  std::set<std::pair<const Candidate*, Care>> validated_;
};

class TuningSearch : public TuningFixture {
 protected:
  SearchResult search(double budget = 50, const std::vector<Moves>& hints = {}) {
    const std::vector<CandidateRow> rows = {{{"block_elements"}, {"32", "128", "16"}},
                                            {{"levels_per_thread"}, {"5", "2", "7", "9", "11", "13", "15"}},
                                            {{"fusion"}, {"greedy", "off"}},
                                            {{"product_levels"}, {"48"}}};
    return search_schedules(planned(on_emulator()), mesh_, {moves_of_rows(rows), hints, budget}, trials_);
  }

  static double gain_if(const Bundle& code, const char* kernel, const char* choice, const char* value) {
    return choice_in(code, kernel, choice) == value ? 0.9 : 1;
  }

  MadeUpTrials trials_;
};

TEST_F(TuningSearch, GivesEachKernelItsOwnChoicesAndAddsUpGains) {
  trials_.time_of = [](const Bundle& code, Trials::Care) {
    return gain_if(code, "compute_b", "block_elements", "32") * gain_if(code, "compute_w", "block_elements", "128") *
           gain_if(code, "compute_b", "levels_per_thread", "7") / gain_if(code, "compute_w", "levels_per_thread", "7");
  };
  const SearchResult result = search();
  ASSERT_EQ(result.outcome, Outcome::faster);
  EXPECT_EQ(describe_tuning(result.tuning),
            "compute_b: block_elements 32, levels_per_thread 7; compute_w: block_elements 128");
  EXPECT_NEAR(result.gain->speedup, 1 / (0.9 * 0.9 * 0.9), 1e-9);
  EXPECT_TRUE(result.is_complete);
  for (const std::string& code : trials_.compiled) EXPECT_EQ(trials_.compiled.count(code), 1);
}

TEST_F(TuningSearch, FindsAFusionModeAndKeepsEarlierChoicesWithIt) {
  trials_.time_of = [](const Bundle& code, Trials::Care) {
    return gain_if(code, "compute_w", "block_elements", "32") * (code.plan.size() == 3 ? 0.95 : 1);
  };
  const Tuning tuning = search().tuning;
  EXPECT_EQ(tuning.fusion, "off");
  EXPECT_EQ(tuning.kernels.at("compute_w").at("block_elements"), "32");
}

TEST_F(TuningSearch, AWinnerThatIsNoFasterOnFreshSamplesIsDropped) {
  trials_.time_of = [](const Bundle& code, Trials::Care care) {
    return care == Trials::Care::screening ? gain_if(code, "compute_b", "block_elements", "32") : 1;
  };
  const SearchResult result = search();
  EXPECT_EQ(result.outcome, Outcome::no_gain);
  EXPECT_TRUE(result.tuning.empty());
  EXPECT_FALSE(result.gain);
}

TEST_F(TuningSearch, WrongCodeNeverWinsHoweverFastItIs) {
  const auto is_fast = [](const Bundle& code) { return choice_in(code, "compute_b", "block_elements") == "32"; };
  trials_.time_of = [&](const Bundle& code, Trials::Care) { return is_fast(code) ? 0.1 : 1; };
  for (const Trials::Care found_by : {Trials::Care::screening, Trials::Care::confirming}) {
    trials_.is_wrong = [&](const Bundle& code, Trials::Care care) { return is_fast(code) && care == found_by; };
    const SearchResult result = search();
    EXPECT_EQ(result.outcome, Outcome::no_gain);
    ASSERT_FALSE(result.faults.empty());
    EXPECT_THAT(result.faults[0], AllOf(HasSubstr("compute_b: block_elements 32"), HasSubstr("b is wrong")));
  }
  trials_.is_wrong = [](const Bundle&, Trials::Care) { return true; };
  const SearchResult result = search();
  EXPECT_EQ(result.outcome, Outcome::failed);
  EXPECT_THAT(result.faults, ElementsAre("b is wrong"));
}

TEST_F(TuningSearch, SlowCodeGetsFewerCandidatesAndStillAConfirmedWinnerWithinTheBudget) {
  trials_.time_of = [](const Bundle& code, Trials::Care) { return gain_if(code, "compute_b", "block_elements", "32"); };
  int more = 1000;
  for (const double slowness : {1.0, 2.0, 3.0}) {
    trials_.slowness = slowness;
    const double start = trials_.seconds();
    const SearchResult result = search(50);
    EXPECT_LE(trials_.seconds() - start, 50);
    EXPECT_EQ(result.outcome, Outcome::faster);
    EXPECT_LT(result.timed_candidates, std::exchange(more, result.timed_candidates));
  }
  const SearchResult hurried = search(1);
  EXPECT_EQ(hurried.timed_candidates, 3);
  ASSERT_EQ(hurried.outcome, Outcome::faster);
  EXPECT_EQ(hurried.gain->processes, 4);
}

TEST_F(TuningSearch, WithNothingToConfirmMostOfTheBudgetGoesToCandidates) {
  trials_.slowness = 2;
  const double start = trials_.seconds();
  EXPECT_FALSE(search(50).is_complete);
  EXPECT_THAT(trials_.seconds() - start, AllOf(::testing::Ge(37.5), ::testing::Le(50)));
}

TEST_F(TuningSearch, AHintIsTriedFirst) {
  trials_.slowness = 3;
  trials_.time_of = [](const Bundle& code, Trials::Care) { return gain_if(code, "compute_w", "level_unroll", "3"); };
  const Tuning earlier{.kernels = {{"compute_w", {{"level_unroll", "3"}}}}};
  EXPECT_EQ(search(50, {{}, moves_to(earlier)}).tuning, earlier);
}

TEST_F(TuningSearch, MovesThatChangeNoCodeOrBreakAnOptOutMakeNoCandidate) {
  write_stencil(two_kernel_stencil + "no_chiplets t\n");
  CandidatePool pool(planned(on_emulator("mi300a")), mesh_);
  EXPECT_EQ(pool.make(pool.usual(), {{.choices = {{"product_levels", "48"}}}}), nullptr);
  EXPECT_EQ(pool.make(pool.usual(), {{.choices = {{"block_elements", "1024"}}}}), nullptr);
  const Candidate* placed = pool.make(pool.usual(), {{.choices = {{"chiplets", "6"}}}});
  ASSERT_NE(placed, nullptr);
  EXPECT_EQ(describe_tuning(placed->tuning), "compute_w: chiplets 6");
}

TEST_F(TuningSearch, ScansAcrossColumnsGetNoTileWiderThanAVector) {
  write_stencil(R"(stencil pair
in  cell,K a
out cell,K b
scan down K[0, nlev) {
  s[c,k] = s[c,k-1] + a[c,k]  initially 0
}
scan up K[0, nlev) {
  r[c,k] = 0.5*r[c,k+1] + s[c,k]  initially 0
}
b[c,k] <- r[c,k]
)");
  const Case usual = planned();
  Draft draft(*usual.recipe, mesh_, {});
  EXPECT_THAT(draft.choose(0, {{"tile_columns", "32"}}).value_or(""), HasSubstr("one vector of columns"));
  EXPECT_EQ(draft.choose(0, {{"tile_columns", "1"}}), std::nullopt);
}

TEST_F(TuningSearch, EveryCandidateValueIsOneThatItsDeviceHas) {
  for (const bool on_gpu : {false, true}) {
    const Case usual = planned(on_gpu ? on_emulator() : Matrix());
    for (const Move& move : moves_of_rows(candidate_rows(usual.recipe->options, 6))) {
      EXPECT_NO_THROW(with_choices({on_gpu ? Schedule::Device::gpu : Schedule::Device::cpu}, move.choices));
      EXPECT_NO_THROW(fusion_named(move.fusion.empty() ? "on" : move.fusion));
      if (move.without.empty()) continue;
      EXPECT_THAT(optional_passes(on_gpu), ::testing::Contains(move.without));
    }
  }
}

TEST(TuningConfirmation, TakesNoiseForAGainAtMostAtItsAlphaAndFindsARealOne) {
  constexpr int trials = 2000;
  std::mt19937_64 random(1);
  const auto accepted = [&](double log_ratio, double noise, int processes) {
    int count = 0;
    std::normal_distribution<double> sample(log_ratio, noise);
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<double> log_ratios(processes);
      for (double& value : log_ratios) value = sample(random);
      count += confirmed_gain(log_ratios, {}) ? 1 : 0;
    }
    return count;
  };
  for (const int processes : {4, 20}) EXPECT_LT(accepted(0, 0.1, processes), 0.018 * trials);
  EXPECT_EQ(accepted(-0.01, 0.001, 8), 0) << "a gain below the threshold";
  EXPECT_GT(accepted(-0.05, 0.02, 8), 0.95 * trials);
}

}  // namespace
}  // namespace stencilbench
