#pragma once

#include <string>

#include "results/records.hpp"

namespace stencilbench::inline report {

/// Names each GPU kernel that spills registers, and says what was changed in those that would have. "" if none did.
std::string spill_report(const Run& run);

}  // namespace stencilbench::inline report
