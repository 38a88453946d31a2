#pragma once

#include "compare/comparison.hpp"
#include "driver/plan.hpp"
#include "results/store.hpp"

namespace stencilbench {

/// A baseline as a run that is being planned sees it.
struct ReplaySource {
  const Store& store;
  const Run& base;
  /// Of the run that is being planned.
  const RunInfo& info;
  /// Replays identical code too.
  bool always = false;
  /// The user consents to running a foreign baseline's code.
  bool trusted = false;
};

/// Gives each case that the baseline also has its Replay record: identical, impossible, or paired with the
/// baseline's bundle, whose preconditions validation then checks.
void attach_replays(std::vector<Group>& groups, const ReplaySource& source);

/// Leaves the identical cases without a time, and a reference too if nothing is left to time it beside and it has
/// not changed itself.
void skip_unchanged(Group& group);

/// Compares two stored runs, and says what changed in the bundle of each case whose code differs. Runs no bundle.
Comparison compare_and_explain(const Run& base, const Run& candidate, const CompareOptions& options,
                               const Store& store);

}  // namespace stencilbench
