#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/job.hpp"
#include "support/progress.hpp"

namespace stencilbench {

struct JobOutcome {
  /// By entrant, Event::oracle or Event::harness.
  std::map<int, std::string> failures;
  /// The `measured` events.
  std::vector<Event> measurements;
  double peak_memory_bytes = 0;

  /// The entrant's own failure, or else one that leaves it unchecked.
  std::optional<std::string> failure_of(int entrant) const;
};

/// Runs jobs, each in a fresh process.
class Workers {
 public:
  /// A worker that reports nothing for `patience_seconds` counts as hung.
  Workers(const Compiler& compiler, Progress& progress, double patience_seconds);

  /// An entrant that crashes or hangs fails, and the job runs again without it. Throws a UserError for bad input.
  JobOutcome run(Job job) const;

  const std::filesystem::path& team_object() const { return team_object_; }

 private:
  /// Returns whom to blame if the worker was cut short.
  std::optional<Event> run_once(const Job& job, JobOutcome& outcome) const;

  Progress& progress_;
  double patience_seconds_;
  std::filesystem::path team_object_;
};

}  // namespace stencilbench
