#pragma once

#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/revisions/checkout.hpp"

namespace stencilbench::inline driver {

/// The options with which `explain` makes the code of this generated case.
std::vector<std::string> options_for_code_of(const CaseConfig& config, const Workload& workload);

/// The matrix's generated cases, by the stencils and the optimizer of the checkout. Files that it names in the user's
/// tree stand for the same files there. `build_command` is as in BisectRequest. Throws a UserError if the build fails.
std::vector<Group> plan_revision(const Checkout& checkout, Matrix matrix, const std::string& build_command,
                                 Progress& progress);

}  // namespace stencilbench::inline driver
