#include <algorithm>
#include <deque>

#include "driver/workers/open_workload.hpp"
#include "driver/workers/worker_process.hpp"
#include "measure/timing/bandwidth.hpp"
#include "measure/timing/timing.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline driver {
namespace {

/// A kernel that takes less than a clock tick still took some time.
constexpr double shortest_seconds = 1e-9;

class InterleavedTiming {
 public:
  // Each process places the arrays and the code differently, so that no one placement decides a verdict.
  InterleavedTiming(const WorkerTask& task, const Team& team, Gpu* gpu, const EventSink& report)
      : task_(task),
        team_(team),
        report_(report),
        open_(task.workload),
        call_(open_.timed_call(team, task.seed)),
        bench_(make_bench(call_, team, task.workload.cache, task.seed, gpu, Outputs::checked)) {
    add_bench_for_twins(gpu);
    for (const Implementation& implementation : task.implementations) {
      ensure(!implementation.expected.empty(), "timing code that has not been validated");
      report({Event::Kind::started, static_cast<int>(bench_->size())});
      Executable& code = placed_.emplace_back(implementation.executable);
      if (gpu == nullptr) code.placement = mix_bits(task.seed + bench_->size());
      bench_->add(code, implementation.scalars);
      first_spots_.push_back(bench_->spots().read());
    }
    report({Event::Kind::started, Event::harness});
    if (task.probe) probe_.emplace(*task.probe, task.compulsory_bytes, team, task.workload.cache, task.seed, gpu);
  }

  ProcessTimes run() {
    const ProcessorTicks ticks = read_processor_ticks();
    const int wanted = task_.rounds > 0 ? task_.rounds : affordable_rounds();
    take_rounds(wanted - 1 - static_cast<int>(rounds_.size()), Check::spots);
    take_rounds(1, Check::everything);
    // At most as many again, and a few if those are few.
    constexpr int least_retakes = 3;
    for (int left = std::max(wanted, least_retakes); left > 0 && clean_rounds() < wanted; --left)
      take_rounds(1, Check::spots);

    Disturbance disturbance{.rounds = wanted,
                            .interrupted_rounds = std::max(wanted - clean_rounds(), 0),
                            .retaken_rounds = static_cast<int>(rounds_.size()) - wanted,
                            .stolen_share = stolen_share(ticks, read_processor_ticks())};
    rounds_ = least_interrupted(std::move(rounds_), wanted);
    return collect(disturbance);
  }

 private:
  enum class Check : std::uint8_t { spots, everything };

  void add_bench_for_twins(Gpu* gpu) {
    std::vector<bool> is_twin = mapped(task_.implementations, &Implementation::is_double_twin);
    if (!contains(is_twin, true)) return;
    twin_call_ = open_twin_.emplace(twin_workload_).timed_call(team_, task_.seed);
    bench_ =
        join_benches(std::move(bench_),
                     make_bench(*twin_call_, team_, task_.workload.cache, task_.seed, gpu, Outputs::checked), is_twin);
  }

  std::size_t turns() const { return bench_->size() + (probe_ ? 1 : 0); }

  /// Takes two rounds to tell. The first has everything to evict, so it says nothing about a round's length.
  int affordable_rounds() {
    constexpr double fewest = 5;
    constexpr double most = 200;
    take_rounds(1, Check::spots);
    const Stopwatch clock;
    take_rounds(1, Check::spots);
    const double seconds = task_.seconds_per_implementation * static_cast<double>(turns());
    return static_cast<int>(std::clamp(seconds / clock.seconds(), fewest, task_.probe ? most / 4 : most));
  }

  int clean_rounds() const {
    return static_cast<int>(
        std::ranges::count_if(rounds_, [](const RoundTiming& round) { return !round.was_interrupted(); }));
  }

  double time_probe(RoundTiming& round) {
    report_({Event::Kind::started, Event::harness});
    const double seconds = probe_->time();
    round.lost_seconds += probe_->lost_seconds();
    return seconds;
  }

  double time_and_check(std::size_t implementation, Check check, RoundTiming& round) {
    report_({Event::Kind::started, static_cast<int>(implementation)});
    if (check == Check::everything) bench_->reset_outputs();
    const double seconds = bench_->time(implementation);
    round.lost_seconds += bench_->lost_seconds();
    const ResultSummary& expected = task_.implementations[implementation].expected;
    auto fault = bench_->spots().find_fault(first_spots_[implementation], expected);
    if (!fault && check == Check::everything) fault = find_departure(bench_->results(), expected, team_);
    if (fault)
      throw WrongTimedResult(implementation, "it passed validation, but went wrong in a timed call: " + *fault);
    return seconds;
  }

  void take_rounds(int count, Check check) {
    if (count <= 0) return;
    const std::size_t first = rounds_.size();
    rounds_.resize(first + count);
    std::size_t turns_taken = 0;
    const auto seconds = time_interleaved(turns(), count, task_.seed + first, [&](std::size_t turn) {
      RoundTiming& round = rounds_[first + turns_taken++ / turns()];
      return std::max(turn < bench_->size() ? time_and_check(turn, check, round) : time_probe(round), shortest_seconds);
    });
    for (const std::vector<double>& by_round : seconds) {
      for (int round = 0; round < count; ++round) rounds_[first + round].seconds.push_back(by_round[round]);
    }
  }

  /// A probe of less than this varies with the start of its threads or its launch, and not with the memory.
  static constexpr double shortest_telling_probe = 500e-6;

  ProcessTimes collect(const Disturbance& disturbance) {
    ProcessTimes times{.disturbance = disturbance};
    for (int implementation = 0; implementation < std::ssize(*bench_); ++implementation) {
      report_({Event::Kind::started, implementation});
      ImplementationTimes& own = times.implementations.emplace_back(ImplementationTimes{implementation});
      for (const RoundTiming& round : rounds_) own.seconds.push_back(round.seconds[implementation]);
      own.remarks = bench_->remarks(implementation);
    }
    if (!probe_) return times;
    times.probe_kernel = probe_->kernel();
    std::vector<Sample> samples;
    for (const RoundTiming& round : rounds_) {
      times.probe_rates.push_back(probe_->bytes() / round.seconds.back());
      samples.push_back({.seconds = round.seconds.back()});
    }
    if (typical_seconds(samples) >= shortest_telling_probe) times.disturbance.probe_spread = relative_spread(samples);
    return times;
  }

  const WorkerTask& task_;
  const Team& team_;
  const EventSink& report_;
  const OpenWorkload open_;
  CallData call_;
  const Workload twin_workload_ = task_.workload.in_double();
  std::optional<OpenWorkload> open_twin_;
  std::optional<CallData> twin_call_;
  std::deque<Executable> placed_;
  std::unique_ptr<Bench> bench_;
  std::optional<BandwidthProbe> probe_;
  /// By implementation, as its first call in this process left them.
  std::vector<SpotChecks::Snapshot> first_spots_;
  std::vector<RoundTiming> rounds_;
};

}  // namespace

ProcessTimes time_implementations(const WorkerTask& task, const Team& team, Gpu* gpu, const EventSink& report) {
  return InterleavedTiming(task, team, gpu, report).run();
}

}  // namespace stencilbench::inline driver
