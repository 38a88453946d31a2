#pragma once

#include <string>
#include <vector>

#include "optimizer/options.hpp"

namespace stencilbench::inline driver {

/// One thing that `tune` varies.
struct CandidateRow {
  /// Rows of bundle/schedule.hpp that change together, or "fusion", or "without".
  std::vector<std::string> choices;
  /// Each holds a word for each choice: JSON, a fusion mode or a pass.
  std::vector<std::string> values;
};

/// What is worth trying on the target of these options. Earlier rows and earlier values are tried first, so they are
/// the ones that a short budget reaches. A value that changes no code costs no time.
std::vector<CandidateRow> candidate_rows(const OptimizerOptions& options, int chiplets);

}  // namespace stencilbench::inline driver
