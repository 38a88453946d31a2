#include <algorithm>

#include "driver/workers/turns.hpp"
#include "driver/workers/worker_process.hpp"
#include "measure/timing/bandwidth.hpp"
#include "measure/timing/timing.hpp"
#include "results/summary.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline driver {
namespace {

/// A kernel that takes less than a clock tick still took some time.
constexpr double shortest_seconds = 1e-9;

class InterleavedTiming {
 public:
  InterleavedTiming(const WorkerTask& task, const Team& team, Gpu* gpu, const EventSink& report)
      : task_(task), report_(report), turns_(task, team, gpu, report) {
    if (task.probe)
      probe_.emplace(*task.probe, task.compulsory_bytes, task.written_share, team, task.workload.cache, task.seed, gpu);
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
  using Check = Turns::Check;

  std::size_t turns() const { return turns_.size() + (probe_ ? 1 : 0); }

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
    const Turns::Timing timing = turns_.take(implementation, check);
    round.lost_seconds += timing.lost_seconds;
    if (timing.fault)
      throw WrongTimedResult(implementation, "it passed validation, but went wrong in a timed call: " + *timing.fault);
    return timing.seconds;
  }

  void take_rounds(int count, Check check) {
    if (count <= 0) return;
    const std::size_t first = rounds_.size();
    rounds_.resize(first + count);
    std::size_t turns_taken = 0;
    const auto seconds = time_interleaved(turns(), count, task_.seed + first, [&](std::size_t turn) {
      RoundTiming& round = rounds_[first + turns_taken++ / turns()];
      return std::max(turn < turns_.size() ? time_and_check(turn, check, round) : time_probe(round), shortest_seconds);
    });
    for (const std::vector<double>& by_round : seconds) {
      for (int round = 0; round < count; ++round) rounds_[first + round].seconds.push_back(by_round[round]);
    }
  }

  /// A probe of less than this varies with the start of its threads or its launch, and not with the memory.
  static constexpr double shortest_telling_probe = 500e-6;

  ProcessTimes collect(const Disturbance& disturbance) {
    ProcessTimes times{.disturbance = disturbance};
    for (int implementation = 0; implementation < std::ssize(turns_); ++implementation) {
      report_({Event::Kind::started, implementation});
      ImplementationTimes& own = times.implementations.emplace_back(ImplementationTimes{implementation});
      for (const RoundTiming& round : rounds_) own.seconds.push_back(round.seconds[implementation]);
      own.remarks = turns_.remarks(implementation);
    }
    if (!probe_) return times;
    times.peak_operations = probe_->peak_operations();
    std::vector<Sample> samples;
    for (const RoundTiming& round : rounds_) {
      times.probe_rates.push_back(probe_->bytes() / round.seconds.back());
      samples.push_back({.seconds = round.seconds.back()});
    }
    if (typical_seconds(samples) >= shortest_telling_probe) times.disturbance.probe_spread = relative_spread(samples);
    return times;
  }

  const WorkerTask& task_;
  const EventSink& report_;
  Turns turns_;
  std::optional<BandwidthProbe> probe_;
  std::vector<RoundTiming> rounds_;
};

}  // namespace

ProcessTimes time_implementations(const WorkerTask& task, const Team& team, Gpu* gpu, const EventSink& report) {
  return InterleavedTiming(task, team, gpu, report).run();
}

}  // namespace stencilbench::inline driver
