#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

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

}  // namespace stencilbench::inline driver
