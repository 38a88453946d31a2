#pragma once

#include <string>

#include "compare/calibration.hpp"

namespace stencilbench::inline report {

/// A row of verdict counts for each known slowdown, beside what the 10%-over-mean rule made of the same samples.
std::string calibration_text(const Calibration& calibration);

}  // namespace stencilbench::inline report
