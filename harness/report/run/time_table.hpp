#pragma once

#include <optional>
#include <string>

#include "compare/comparison.hpp"

namespace stencilbench::inline report {

/// For each variant, the time of each implementation; then the speedups, spread, GB/s and share of bandwidth of the
/// main one, and the change in `comparison`. Cases that have only compiled or modelled figures are left out.
std::string time_table(const Run& run, const std::optional<Comparison>& comparison);

}  // namespace stencilbench::inline report
