#pragma once

#include "driver/planning/plan.hpp"
#include "driver/workers/group_measurer.hpp"

namespace stencilbench::inline driver {

/// A DaCe library fits one grid, level count and variant, and does not say which. Where there is a choice, this tries
/// each library on each call. It takes one out of a call that it fails, with a note, if it fits another call, or if
/// another library from its cache fits this one and other bounds or another variant explain the failure. Any other
/// failure stays.
void fit_foreign_cases(Plan& plan, const GroupMeasurer& measurer, Progress& progress);

}  // namespace stencilbench::inline driver
