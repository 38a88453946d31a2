#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "driver/workers/group_measurer.hpp"

namespace stencilbench::inline driver {

struct BisectRequest {
  std::string good;
  std::string bad;
  /// Empty means the repository of the first selected file, else of --gt4py, else of the current folder, else this
  /// program's.
  std::filesystem::path repository;
  /// A shell command that builds build/stencilbench in a checkout. Empty means the default preset, where needed.
  std::string build_command;
  Matrix matrix;
  TimingOptions timing;
  double timeout_seconds = default_timeout_seconds;
  /// Gets a line for each commit as it is judged.
  std::function<void(const std::string&)> report;
};

/// Finds the first commit at which a case that has regressed at `bad` is slower than at `good`, in a checkout of its
/// own. Returns it as "hash subject"; or, if skipped commits hide it, each that it could be.
/// Throws a UserError if either end cannot be measured, or `bad` is not slower.
std::vector<std::string> bisect(const BisectRequest& request, Progress& progress);

}  // namespace stencilbench::inline driver
