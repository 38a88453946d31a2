#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "driver/jobs/benchmark_run.hpp"

namespace stencilbench::inline driver {

struct NightlyRequest {
  /// An empty baseline means "nightly-<suite_name>", which the suite's first night becomes.
  RunRequest run;
  std::string suite_name;
  /// Holds a folder for each night. Empty means nightly/<suite_name> beside the database.
  std::filesystem::path out;
  /// How many of those folders stay.
  int keep = 30;
};

struct Night {
  /// Its comparison is with the pinned baseline.
  RunOutcome outcome;
  std::optional<Comparison> against_previous;
  std::string pinned_name;
  /// This is the first night, and became the pinned baseline.
  bool pinned_now = false;
  std::filesystem::path folder;
  /// False if the HTML report could not be written. A note has said why.
  bool reported = true;
  int pruned = 0;
};

/// Under a lock: runs or resumes the suite, compares it with the pinned baseline and the previous night, writes the
/// night's folder and removes old ones.
Night run_night(NightlyRequest request, Progress& progress);

}  // namespace stencilbench::inline driver
