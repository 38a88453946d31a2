#include "measure/timing.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "device/eviction.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench {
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

std::string turn_name(int round, std::size_t entrant) { return fmt::format("round{}-entrant{}", round, entrant); }

}  // namespace

Bench::Bench(CallData& call, const Team& team, CacheState cache, std::uint64_t placement)
    : call_(call), team_(team), cache_(cache), temporaries_(call, team, placement) {
  for (const auto& entry : call.fields) touched_.insert(&entry.second);
}

void Bench::add(const Executable& implementation, const Scalars& scalars) {
  const BoundKernels& kernels = entrants_.emplace_back(implementation, call_, temporaries_, scalars);
  for (const auto& [argument, field] : kernels.fields()) {
    touched_.insert(field);
    if (argument->role != Role::inout || first_values_.contains(argument->name)) continue;
    first_values_.try_emplace(argument->name, field->type(), field->shape(), call_.mesh->counts, call_.nlev())
        .first->second.copy_from(*field, team_);
  }
  kernels.run();
}

void Bench::restore_updated_fields() {
  for (const auto& [name, first] : first_values_) {
    call_.fields.at(name).copy_from(first, team_);
    touched_.insert(&call_.fields.at(name));
  }
}

void Bench::prepare(std::size_t entrant) {
  restore_updated_fields();
  if (cache_ == CacheState::warm) {
    entrants_[entrant].run();
    restore_updated_fields();
    return;
  }
  // The last call's fields go too, or this one would pay for writing them back.
  evict_from_caches({touched_.begin(), touched_.end()}, team_);
  touched_.clear();
  for (const auto& entry : entrants_[entrant].fields()) touched_.insert(entry.second);
}

double Bench::time(std::size_t entrant) {
  prepare(entrant);
  const Stopwatch clock;
  entrants_[entrant].run();
  return clock.seconds();
}

std::vector<std::vector<double>> time_interleaved(std::size_t entrants, int rounds, std::uint64_t seed,
                                                  const std::function<double(std::size_t)>& time) {
  initialize_google_benchmark();
  std::mt19937_64 random(seed);
  std::vector<std::size_t> order(entrants);
  std::iota(order.begin(), order.end(), 0);
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const std::size_t entrant : order) {
      const auto turn = [&time, entrant](benchmark::State& state) {
        while (state.KeepRunning()) state.SetIterationTime(time(entrant));
      };
      benchmark::RegisterBenchmark(turn_name(round, entrant).c_str(), turn)
          ->UseManualTime()
          ->Iterations(1)
          ->Repetitions(1);
    }
  }
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, "all");
  benchmark::ClearRegisteredBenchmarks();

  ensure(collector.seconds.size() == entrants * rounds, "Google Benchmark did not report every timing");
  std::vector<std::vector<double>> seconds(entrants);
  for (std::size_t entrant = 0; entrant < entrants; ++entrant) {
    for (int round = 0; round < rounds; ++round)
      seconds[entrant].push_back(collector.seconds.at(turn_name(round, entrant)));
  }
  return seconds;
}

}  // namespace stencilbench
