#pragma once

#include <map>
#include <string>

#include "driver/workers/group_measurer.hpp"

namespace stencilbench::inline driver {

/// What a replayed bundle was generated from.
struct ReplayOrigin {
  Source stencil;
  std::string variant;
};

/// By the name of the case that the bundle is timed beside.
using ReplayOrigins = std::map<std::string, ReplayOrigin>;

/// Validates a group for timing. Where a stencil's results have changed, the older code cannot match today's. It is
/// then validated against its own stencil with today's bounds and scalars, and stays in the replay with a note.
void validate_with_replays(const GroupMeasurer& measurer, Group& group, const ReplayOrigins& origins,
                           const std::string& write_case = "");

}  // namespace stencilbench::inline driver
