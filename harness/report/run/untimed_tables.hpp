#pragma once

#include <string>

#include "results/records.hpp"

namespace stencilbench::inline report {

/// The figures of vendors' compilers and of the cache model, each under a heading that says what they are.
/// Empty if the run has neither.
std::string untimed_tables(const Run& run);

}  // namespace stencilbench::inline report
