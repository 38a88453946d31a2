#include <algorithm>

#include "compare/paired.hpp"
#include "driver/workers/group_measurer.hpp"
#include "driver/workers/launcher.hpp"
#include "measure/timing/bandwidth.hpp"
#include "report/ratios.hpp"
#include "results/case_facts.hpp"
#include "results/precision_facts.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline driver {
namespace {

/// Of one process, with the preparation of each call. They set a default run's length.
constexpr double seconds_per_implementation = 0.09;
/// Longer, as starting a process takes from a replay's budget. But few processes would make a wide interval.
constexpr double seconds_per_replayed_implementation = 0.15;

bool verdict_is_open(const Case& entry, const DecisionRule& rule) {
  return entry.replayed && is_open(process_log_ratios(entry.result.samples, entry.result.replay->base_samples), rule);
}

void record_speedup_over_double(Case& entry) {
  if (!entry.double_twin) return;
  const auto speedup = paired_speedup({.status = CaseStatus::timed, .samples = entry.twin_samples}, entry.result);
  if (!speedup) return;
  entry.result.metrics[fact::speedup_over_double] = speedup->value;
  if (!speedup->interval) return;
  entry.result.metrics[fact::speedup_over_double_low] = speedup->interval->low;
  entry.result.metrics[fact::speedup_over_double_high] = speedup->interval->high;
}

class GroupTiming {
 public:
  GroupTiming(Group& group, const TimingOptions& options, const WorkerLauncher& launcher, Progress& progress)
      : group_(group), options_(options), launcher_(launcher), progress_(progress), retakes_left_(options.processes) {}

  std::vector<BandwidthSample> run(const std::optional<Executable>& probe) {
    const auto replays =
        std::ranges::count_if(group_.cases, [](const Case& entry) { return entry.is_pending() && entry.replayed; });
    WorkerTask task{
        .kind = WorkerTask::Kind::time,
        .workload = group_.workload,
        .rounds = options_.rounds,
        .seconds_per_implementation = replays > 0 ? seconds_per_replayed_implementation : seconds_per_implementation,
        .compulsory_bytes = group_.cases.at(0).result.compulsory_bytes,
        .written_share = case_metric(group_.cases.at(0).result, fact::written_share).value_or(0)};
    budget_seconds_ = options_.budget_seconds * static_cast<double>(replays);
    for (int process = 0;; ++process) {
      const bool is_for_all = process < options_.processes;
      const auto wanted = [&](const Case& entry) {
        return is_for_all || (can_afford_process() && verdict_is_open(entry, options_.rule));
      };
      const std::vector<CaseSide> sides = pending_sides(group_, wanted);
      if (sides.empty()) break;
      progress_.flash(fmt::format("timing, process {}: {}", process + 1, group_.label));
      task.probe = is_for_all && task.compulsory_bytes > 0 ? probe : std::nullopt;
      task.process = process;
      task.seed = Hasher().add(options_.seed).add(group_.cases[0].result.name).add(process).digest().low;
      keep(least_disturbed_try(task, sides, is_for_all), sides, process);
    }
    for (Case& entry : group_.cases) {
      if (entry.is_pending()) conclude(entry);
    }
    return bandwidth_;
  }

 private:
  bool can_afford_process() const { return clock_.seconds() + last_process_seconds_ <= budget_seconds_; }

  ProcessTimes try_process(const WorkerTask& task, const std::vector<CaseSide>& sides) {
    const Stopwatch clock;
    ProcessTimes times = run_on_sides(launcher_, task, sides).times;
    last_process_seconds_ = clock.seconds();
    return times;
  }

  /// A disturbed process gets a second try. If that is no better, the machine is busy, and further ones get none.
  ProcessTimes least_disturbed_try(const WorkerTask& task, const std::vector<CaseSide>& sides, bool is_for_all) {
    ProcessTimes first = try_process(task, sides);
    const bool all_live = std::ranges::all_of(sides, &CaseSide::is_live);
    if (!first.disturbance.is_serious() || retakes_left_ == 0 || !all_live || !(is_for_all || can_afford_process()))
      return first;
    ProcessTimes second = try_process(task, sides);
    retakes_left_ = second.disturbance.is_serious() ? 0 : retakes_left_ - 1;
    if (first.disturbance.severity() < second.disturbance.severity()) std::swap(first, second);
    second.disturbance.retaken_rounds += first.disturbance.rounds + first.disturbance.retaken_rounds;
    return second;
  }

  void keep(const ProcessTimes& times, const std::vector<CaseSide>& sides, int process) {
    for (const ImplementationTimes& own : times.implementations) {
      const CaseSide& side = sides[own.implementation];
      if (!side.is_live()) continue;
      for (int round = 0; round < std::ssize(own.seconds); ++round)
        side.samples().push_back({process, round, own.seconds[round]});
      if (side.is_twin) continue;
      if (!own.remarks.warning.empty()) side.owner->result.details[fact::warning] = own.remarks.warning;
      if (side.is_replay) continue;
      disturbances_[side.owner].push_back(times.disturbance);
      if (own.remarks.empty_nest_seconds) empty_nests_[side.owner].push_back(*own.remarks.empty_nest_seconds);
    }
    if (times.probe_rates.empty()) return;
    const auto bytes = static_cast<double>(group_.cases[0].result.compulsory_bytes);
    for (int round = 0; round < std::ssize(times.probe_rates); ++round)
      at_probe_rate_.samples.push_back({process, round, bytes / times.probe_rates[round]});
    const CaseConfig& config = *group_.cases[0].result.config;
    peak_operations_ = std::max(peak_operations_, times.peak_operations);
    bandwidth_.push_back({"fitted", config.threads, config.cache, median(times.probe_rates)});
  }

  void conclude(Case& entry) {
    CaseResult& result = entry.result;
    result.status = CaseStatus::timed;
    const Disturbance disturbance = combined(disturbances_[&entry]);
    if (disturbance.is_serious()) result.details[fact::disturbance] = disturbance.reasons();
    result.metrics[fact::retaken_rounds] = disturbance.retaken_rounds;
    if (empty_nests_.contains(&entry)) result.metrics[fact::empty_nest_seconds] = median(empty_nests_[&entry]);
    record_speedup_over_double(entry);
    const std::optional<Measured> share = paired_speedup(at_probe_rate_, result);
    if (!share) return;
    result.metrics[fact::probe_rate] =
        static_cast<double>(result.compulsory_bytes) / typical_seconds(at_probe_rate_.samples);
    if (peak_operations_ > 0) result.metrics[fact::peak_operations] = peak_operations_;
    result.metrics[fact::probe_spread] = disturbance.probe_spread;
    result.metrics[fact::bandwidth_fraction] = share->value;
    if (!share->interval) return;
    result.metrics[fact::bandwidth_fraction_low] = share->interval->low;
    result.metrics[fact::bandwidth_fraction_high] = share->interval->high;
  }

  Group& group_;
  const TimingOptions& options_;
  const WorkerLauncher& launcher_;
  Progress& progress_;
  int retakes_left_;
  const Stopwatch clock_;
  double budget_seconds_ = 0;
  double last_process_seconds_ = 0;
  /// The times that the group's compulsory bytes would take at the probe's rate in each round.
  CaseResult at_probe_rate_;
  std::vector<BandwidthSample> bandwidth_;
  double peak_operations_ = 0;
  /// By case, one for each process.
  std::map<const Case*, std::vector<Disturbance>> disturbances_;
  std::map<const Case*, std::vector<double>> empty_nests_;
};

}  // namespace

std::vector<BandwidthSample> GroupMeasurer::time(Group& group, const TimingOptions& options, bool with_probe) const {
  const Workload& workload = group.workload;
  if (workload.backend == Backend::emulated) fail("that needs times, which the emulated back end never gives");
  std::optional<Executable> probe;
  if (with_probe) {
    probe = compiler_.build(workload.backend == Backend::cpu ? bandwidth_probe_bundle()
                                                             : bandwidth_probe_bundle(gpu_model_named(workload.arch)),
                            "the bandwidth probe");
  }
  return GroupTiming(group, options, launcher_, progress_).run(probe);
}

}  // namespace stencilbench::inline driver
