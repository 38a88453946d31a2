#pragma once

#include <string>
#include <vector>

#include "results/records.hpp"

namespace stencilbench::inline report {

/// One sentence each for the variants that are clearly slower than their reference or than with fusion off, and for
/// those that spill registers. Only the worst few of each kind are named.
std::vector<std::string> weak_spots_in(const Run& run);

}  // namespace stencilbench::inline report
