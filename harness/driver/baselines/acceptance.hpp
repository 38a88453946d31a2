#pragma once

#include <string>

#include "results/store.hpp"

namespace stencilbench::inline driver {

/// Makes the run the baseline of that name, and records who did so, why, and the verdict against the old baseline.
Acceptance accept_run(Store& store, const std::string& name, const Run& run, const std::string& reason);

/// How many cases of the baseline the run lacks or has no valid result for. 0 if there is no such baseline.
int cases_lost_by_accepting(const Store& store, const std::string& name, const Run& run);

}  // namespace stencilbench::inline driver
