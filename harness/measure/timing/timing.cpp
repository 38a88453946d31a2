#include "measure/timing/timing.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <utility>

#include "support/error.hpp"

namespace stencilbench::inline measure {
namespace {

class Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) seconds[run.run_name.function_name] = run.real_accumulated_time;
  }

  std::map<std::string, double> seconds;
};

/// Every flag that a BENCHMARK_* variable could have set is given here.
void initialize_google_benchmark() {
  static std::vector<std::string> words = {"stencilbench",
                                           "--benchmark_list_tests=false",
                                           "--benchmark_enable_random_interleaving=false",
                                           "--benchmark_report_aggregates_only=false",
                                           "--benchmark_display_aggregates_only=false",
                                           "--benchmark_min_warmup_time=0",
                                           "--benchmark_out=",
                                           "--benchmark_perf_counters="};
  static std::vector<char*> arguments;
  if (!arguments.empty()) return;
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
}

std::string turn_name(int round, std::size_t implementation) {
  return fmt::format("round{}-implementation{}", round, implementation);
}

}  // namespace

std::vector<std::vector<double>> time_interleaved(std::size_t implementations, int rounds, std::uint64_t seed,
                                                  const std::function<double(std::size_t)>& time) {
  initialize_google_benchmark();
  std::mt19937_64 random(seed);
  std::vector<std::size_t> order(implementations);
  std::iota(order.begin(), order.end(), 0);
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t implementation : order) {
      const auto turn = [&time, implementation](benchmark::State& state) {
        while (state.KeepRunning()) state.SetIterationTime(time(implementation));
      };
      benchmark::RegisterBenchmark(turn_name(round, implementation).c_str(), turn)
          ->UseManualTime()
          ->Iterations(1)
          ->Repetitions(1);
    }
  }
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, "all");
  benchmark::ClearRegisteredBenchmarks();

  ensure(collector.seconds.size() == implementations * rounds, "Google Benchmark did not report every timing");
  std::vector<std::vector<double>> seconds(implementations);
  for (std::size_t implementation = 0; implementation < implementations; ++implementation) {
    for (int round = 0; round < rounds; ++round)
      seconds[implementation].push_back(collector.seconds.at(turn_name(round, implementation)));
  }
  return seconds;
}

namespace {

/// What asks about the last call goes to the bench that made it.
class JoinedBench : public Bench {
 public:
  JoinedBench(std::unique_ptr<Bench> own, std::unique_ptr<Bench> twin, std::vector<bool> is_twin)
      : own_(std::move(own)), twin_(std::move(twin)), is_twin_(std::move(is_twin)) {}

  void add(const Executable& implementation, const Scalars& scalars) override {
    Bench& bench = turn_to(numbers_.size());
    numbers_.push_back(bench.size());
    bench.add(implementation, scalars);
  }
  std::size_t size() const override { return numbers_.size(); }

  double time(std::size_t implementation) override { return turn_to(implementation).time(numbers_[implementation]); }
  double time_plainly(std::size_t implementation, std::optional<std::size_t> launch) override {
    return turn_to(implementation).time_plainly(numbers_[implementation], launch);
  }
  double lost_seconds() const override { return last_->lost_seconds(); }
  TimingRemarks remarks(std::size_t implementation) override {
    return turn_to(implementation).remarks(numbers_[implementation]);
  }

  const SpotChecks& spots() const override { return last_->spots(); }
  void reset_outputs() override {
    own_->reset_outputs();
    twin_->reset_outputs();
  }
  const Fields& results() override { return last_->results(); }

 private:
  Bench& turn_to(std::size_t implementation) {
    last_ = is_twin_.at(implementation) ? twin_.get() : own_.get();
    return *last_;
  }

  std::unique_ptr<Bench> own_;
  std::unique_ptr<Bench> twin_;
  std::vector<bool> is_twin_;
  /// Of each implementation, within its bench.
  std::vector<std::size_t> numbers_;
  Bench* last_ = own_.get();
};

}  // namespace

std::unique_ptr<Bench> join_benches(std::unique_ptr<Bench> own, std::unique_ptr<Bench> twin,
                                    std::vector<bool> is_twin) {
  return std::make_unique<JoinedBench>(std::move(own), std::move(twin), std::move(is_twin));
}

}  // namespace stencilbench::inline measure
