#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/workers/messages.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline driver {

struct TaskOutcome {
  /// By implementation, Event::oracle or Event::harness.
  std::map<int, Failure> failures;
  TaskResults results;
  double peak_memory_bytes = 0;

  /// The implementation's own failure, or else one that leaves it unchecked.
  std::optional<Failure> failure_of(int implementation) const;
};

/// Runs tasks, each in a fresh process.
class WorkerLauncher {
 public:
  /// A worker that reports nothing for `timeout_seconds` counts as hung.
  WorkerLauncher(const Compiler& compiler, Progress& progress, double timeout_seconds);

  /// An implementation that crashes, hangs or goes wrong while it is timed fails, and the task runs again without it.
  /// Throws a UserError for bad input.
  TaskOutcome run(WorkerTask task) const;

  const std::filesystem::path& team_object() const { return team_object_; }

 private:
  /// Returns whom to blame if the worker was cut short.
  std::optional<Event> run_once(const WorkerTask& task, TaskOutcome& outcome) const;

  Progress& progress_;
  double timeout_seconds_;
  std::filesystem::path team_object_;
};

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
