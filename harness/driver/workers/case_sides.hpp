#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/workers/launcher.hpp"

namespace stencilbench::inline driver {

/// A case's own code, its replayed baseline, or its twin in double precision.
struct CaseSide {
  Case* owner;
  bool is_replay;
  bool is_twin = false;

  Implementation& implementation() const {
    if (is_twin) return *owner->double_twin;
    return is_replay ? *owner->replayed : owner->implementation;
  }
  std::vector<Sample>& samples() const {
    if (is_twin) return owner->twin_samples;
    return is_replay ? owner->result.replay->base_samples : owner->result.samples;
  }
  /// Whether it has not failed since it was listed.
  bool is_live() const {
    return owner->is_pending() && (!is_replay || owner->replayed) && (!is_twin || owner->double_twin);
  }
  /// Fails the case, or drops its replay or its twin.
  void fail_with(const Failure& failure) const;
};

/// Of the pending cases, or of those among them that are wanted.
std::vector<CaseSide> pending_sides(Group& group, const std::function<bool(const Case&)>& wanted = {});

/// Runs the task on the sides, and fails those that the worker blames. The results number them as `sides` does.
TaskResults run_on_sides(const WorkerLauncher& launcher, WorkerTask task, const std::vector<CaseSide>& sides);

}  // namespace stencilbench::inline driver
