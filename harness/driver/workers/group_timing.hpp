#pragma once

#include <optional>
#include <vector>

#include "compare/verdict.hpp"
#include "driver/planning/plan.hpp"
#include "driver/workers/launcher.hpp"

namespace stencilbench::inline driver {

struct TimingOptions {
  /// Every case is timed in this many processes. One with a replay goes on while its verdict is open.
  int processes = 3;
  /// In each process. 0 means as many as fit in a fraction of a second.
  int rounds = 0;
  /// How long the timing of one replayed case may go on.
  double budget_seconds = 10;
  DecisionRule rule;
  std::uint64_t seed = 0;
};

/// Times the pending cases of a validated group in one worker after another, and gives them their samples, their share
/// of bandwidth, and a mark if they were disturbed. Returns what the probe measured in each process.
std::vector<BandwidthSample> time_group(Group& group, const TimingOptions& options,
                                        const std::optional<Executable>& probe, const WorkerLauncher& launcher,
                                        Progress& progress);

}  // namespace stencilbench::inline driver
