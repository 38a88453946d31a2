#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"

namespace stencilbench::inline driver {

/// One entry of a suite file, spelled as arguments of `run`.
struct SuiteArguments {
  /// Such as "nightly.json: entry 2", for messages.
  std::string place;
  std::vector<std::string> selectors;
  /// Each is --NAME or --NAME=VALUE.
  std::vector<std::string> options;
};

/// docs/jobs.md has the format. Paths in the file are relative to it. Throws a UserError that names the place.
std::vector<SuiteArguments> read_suite(const std::filesystem::path& file);

struct SuiteEntry {
  std::string place;
  Matrix matrix;
};

Plan plan_for_run(const Matrix& matrix, Progress& progress);
/// One plan with the cases of every entry, each once.
Plan plan_suite(std::vector<SuiteEntry> suite, Progress& progress);

}  // namespace stencilbench::inline driver
