// The steps of a search. A candidate is a list of them, so that it survives a later step that changes the kernels.
#pragma once

#include <string>
#include <vector>

#include "driver/planning/recipe.hpp"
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

struct Move {
  /// Empty if it applies to every kernel that can follow it.
  std::string kernel;
  ScheduleChoices choices;
  /// An output to store past the cache if it was not, and the other way round.
  std::string restreamed;
  std::string fusion;
  std::string without;

  bool changes_kernels() const { return !fusion.empty() || !without.empty(); }
  bool operator==(const Move&) const = default;
};

using Moves = std::vector<Move>;

/// One for each value, and for all kernels at once. Early values of early rows come first.
Moves moves_of_rows(const std::vector<CandidateRow>& rows);
/// Those of `broad` that set choices, for each kernel alone; and one for each output that can be streamed.
Moves moves_for_single_kernels(const Moves& broad, const Draft& draft);
/// Those that lead to this tuning.
Moves moves_to(const Tuning& tuning);

Tuning pipeline_after(const Moves& moves);
/// `draft` must be of that pipeline. A move is passed over where a kernel cannot follow it.
Draft with_moves(Draft draft, const Moves& moves);

}  // namespace stencilbench::inline driver
