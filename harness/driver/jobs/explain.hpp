#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "driver/planning/matrix.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline driver {

struct ExplainRequest {
  Matrix matrix;
  /// Any of "ir", "decisions", "schedule", "loops", "source" and "assembly". Empty means the first two, or nothing
  /// beside `emit`.
  std::vector<std::string> parts;
  /// Where to write the bundle, or empty. Several bundles get a folder each inside it.
  std::filesystem::path emit;
  bool overwrite = false;
};

struct Explanation {
  /// One JSON object if only schedules are asked for.
  std::string text;
  /// Why some of the selected programs or files are left out.
  std::vector<std::string> faults;
};

/// What the optimizer makes of each selected case. Runs nothing.
Explanation explain(const ExplainRequest& request, Progress& progress);

}  // namespace stencilbench::inline driver
