#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "driver/planning/matrix.hpp"
#include "driver/tuning/search.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline driver {

struct TuneRequest {
  Matrix matrix;
  std::filesystem::path out;
  /// For each program under each set of conditions. Its variants share it.
  double budget_seconds = 50;
  DecisionRule rule;
  std::uint64_t seed = 0;
  double timeout_seconds = 0;
};

struct TunedCall {
  std::string label;
  /// The CPU or the GPU, as it names itself.
  std::string machine;
  /// Why it was not searched, or empty.
  std::string omission;
  SearchResult search;
  double seconds = 0;
  bool was_disturbed = false;
};

/// Searches each call of the matrix, and saves its entry as soon as it is done. Throws a UserError for bad input.
std::vector<TunedCall> tune_matrix(const TuneRequest& request, Progress& progress);

}  // namespace stencilbench::inline driver
