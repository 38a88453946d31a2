#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/planning/recipe.hpp"
#include "driver/workers/open_workload.hpp"
#include "support/team.hpp"

namespace stencilbench::inline driver {

/// One loop over levels: a map of the optimized program.
struct LoopProfile {
  std::string kernel;
  /// The fields that it writes.
  std::string name;
  /// In one call, with a cold cache and with all data in the caches.
  double cold_seconds = 0;
  double cached_seconds = 0;
  /// The compulsory bytes of the arrays that it is the first to read or the last to write.
  std::int64_t bytes = 0;
};

struct LoopsProfile {
  std::vector<LoopProfile> loops;
  /// Of the probe, for this call.
  double bytes_per_second = 0;
};

/// Runs the recipe's code for a CPU with marks in its loops.
LoopsProfile profile_loops(const Recipe& recipe, const OpenWorkload& open, const Team& team);

}  // namespace stencilbench::inline driver
