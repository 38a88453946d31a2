#pragma once

#include <optional>
#include <string>

#include "compare/comparison.hpp"

namespace stencilbench {

/// The table of one of our own runs: time, spread, GB/s, share of bandwidth, speedup, and the change in `comparison`.
/// Then the means, what each pass that was left out buys, and why any case has no time.
std::string run_text(const Run& run, const std::optional<Comparison>& comparison);

}  // namespace stencilbench
