// Whether other work on the machine got in the way of a timing. Only what the system tells and the bandwidth probe are
// asked, never the times of the code under test, so that no choice made here can favour one side of a ratio.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/team.hpp"

namespace stencilbench::inline measure {

/// Has each thread note its clocks and counters.
void start_watching_threads(const Team& team);
/// The longest that one of them has since been ready to run, but not running.
double seconds_lost_by_threads(const Team& team);

/// The system's counts of processor time, in ticks.
struct ProcessorTicks {
  double busy = 0;
  /// Taken by the hypervisor for other virtual machines.
  double stolen = 0;
};

/// From the text of /proc/stat, for these processors. Zeros for what it lacks.
ProcessorTicks parse_processor_ticks(std::string_view proc_stat, const std::vector<int>& processors);
ProcessorTicks read_processor_ticks();
/// 0 if too few ticks were stolen to tell.
double stolen_share(const ProcessorTicks& before, const ProcessorTicks& after);

/// One turn of every implementation.
struct RoundTiming {
  /// By implementation.
  std::vector<double> seconds;
  /// By the threads, in all of its turns.
  double lost_seconds = 0;

  bool was_interrupted() const;
};

/// Keeps the `count` rounds in which the threads lost the least, and so drops interrupted ones first. The order stays.
std::vector<RoundTiming> least_interrupted(std::vector<RoundTiming> rounds, std::size_t count);

/// Of the rounds that one process kept, or several.
struct Disturbance {
  int rounds = 0;
  int interrupted_rounds = 0;
  /// Those that were dropped and taken again.
  int retaken_rounds = 0;
  double stolen_share = 0;
  /// 0 if the probe did not run, or was too brief to tell.
  double probe_spread = 0;

  /// The worst sign over its limit. Above 1, the times cannot be trusted.
  double severity() const;
  bool is_serious() const { return severity() > 1; }
  /// What is over its limit, in words.
  std::string reasons() const;
};

Disturbance combined(const std::vector<Disturbance>& processes);

}  // namespace stencilbench::inline measure
