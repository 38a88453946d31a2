#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "compare/comparison.hpp"
#include "driver/sources/suite.hpp"
#include "driver/workers/group_measurer.hpp"
#include "results/shard.hpp"

namespace stencilbench::inline driver {

struct RunRequest {
  Matrix matrix;
  TimingOptions timing;
  double timeout_seconds = default_timeout_seconds;
  std::filesystem::path database;
  std::string command_line;
  /// A file or a folder, or empty.
  std::string write_case;

  /// A baseline's name or a run's id, or empty.
  std::string baseline;
  /// Without `baseline`: compares with this machine's first run of these cases, or saves this run as that.
  bool auto_baseline = false;
  bool replay_always = false;
  /// Lets a baseline from another database be replayed.
  bool trust_baseline = false;
  bool changed_only = false;
  CompareOptions compare;

  /// If there are any, these take the place of `matrix`.
  std::vector<SuiteEntry> suite;
  std::optional<Shard> shard;
  /// Continues an interrupted run of the same plan, or the finished one with the uuid `resume_even_finished`.
  bool resume = false;
  std::string resume_even_finished;
  /// Stored with the run, beside its own.
  std::map<std::string, std::string> settings;
  /// For a caller that has planned the run itself: what to run in place of `matrix` and `suite`, and its revision.
  std::optional<Plan> plan;
  std::optional<Revision> revision;
};

struct RunOutcome {
  Run run;
  /// The baseline that it was compared with, or else the one that it became.
  std::string baseline;
  std::optional<Comparison> comparison;
  /// The input of some case was bad. Its message says why.
  bool refused_input = false;
};

/// Builds, validates, times and stores the matrix, and compares it with the baseline. Each group is stored as soon as
/// it is done. Throws a UserError for bad input that is found before the first is.
RunOutcome run_benchmarks(RunRequest request, Progress& progress);

/// Builds and validates the matrix. A case that passes ends as untimed.
std::vector<Group> validate_matrix(const Matrix& matrix, const std::string& write_case, double timeout_seconds,
                                   Progress& progress);

}  // namespace stencilbench::inline driver
