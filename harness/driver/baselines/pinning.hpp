// Makes runs into baselines: by a user's acceptance, or automatically.
#pragma once

#include <string>
#include <vector>

#include "compare/comparison.hpp"
#include "results/store.hpp"

namespace stencilbench::inline driver {

/// Makes the run the baseline of that name, and records who did so, why, and the verdict against the old baseline.
Acceptance accept_run(Store& store, const std::string& name, const Run& run, const std::string& reason);

/// How many cases of the baseline the run lacks or has no valid result for. 0 if there is no such baseline.
int cases_lost_by_accepting(const Store& store, const std::string& name, const Run& run);

// A machine's automatic baselines are "machine-<fingerprint>" for its first run, and the same with "-2", "-3" and so
// on for each later run that shares no case with them, such as the first on another grid, or that adds cases to one.

/// The one that shares the most cases with the planned ones, or "" if none shares any.
std::string find_auto_baseline(const Store& store, const Machine& machine, const std::vector<CaseResult>& planned);

/// Returns the new baseline's name, or "" if the run has a failed case or no time and so is no use as one.
std::string save_auto_baseline(Store& store, const Run& run);

/// Whether the run timed cases that its baseline lacks, and can take its place without hiding a change for the worse.
bool outgrows_baseline(const Comparison& comparison);

}  // namespace stencilbench::inline driver
