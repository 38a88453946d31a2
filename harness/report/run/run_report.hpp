#pragma once

#include <optional>
#include <string>

#include "compare/comparison.hpp"

namespace stencilbench::inline report {

/// One of our own runs for a terminal: its tables, the means, what each pass that was left out buys, the conditions,
/// the caller's `remarks`, and last what needs attention.
std::string run_text(const Run& run, const std::optional<Comparison>& comparison, const std::string& remarks = "");

}  // namespace stencilbench::inline report
