// A cache may hold several builds that fit one call, and neither their names nor their dates say which to compare.
#pragma once

#include "driver/planning/plan.hpp"

namespace stencilbench::inline driver {

/// Once each build has been tried: leaves one from each folder in each call. One that both sides have gives way to one
/// that differs. If several are left even so, they fail.
void choose_builds(Plan& base, Plan& head);

}  // namespace stencilbench::inline driver
