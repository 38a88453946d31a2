#pragma once

#include "driver/planning/plan.hpp"

namespace stencilbench::inline driver {

/// Records what the timed call gets, so that two runs can tell whether they timed the same thing.
void describe_inputs(const Group& group, const Stencil& stencil, CaseResult& result);

/// Each as NAME=VALUE, in the order of declaration.
std::vector<std::string> spelled(const Scalars& values, const Stencil& stencil);

}  // namespace stencilbench::inline driver
