// What mixed and single precision lose against double.
#pragma once

#include <span>
#include <string>

#include "results/records.hpp"

namespace stencilbench::inline report {

/// A blank line and a table of each output's error, the worst among a call's implementations. Empty if no case has any.
std::string precision_errors_text(std::span<const CaseResult> cases);

/// Such as "vn: 6.1e-08 at most, 2.4e-08 rms". Empty for a case in double.
std::string errors_sentence(const CaseResult& result);

}  // namespace stencilbench::inline report
