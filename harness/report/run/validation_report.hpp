#pragma once

#include <string>
#include <vector>

#include "results/records.hpp"

namespace stencilbench::inline report {

/// The implementations that were checked on one set of inputs.
struct ValidatedCall {
  std::string label;
  std::vector<CaseResult> cases;
};

/// A line for each call, the reason for each failure, and the totals.
std::string validation_text(const std::vector<ValidatedCall>& calls);

}  // namespace stencilbench::inline report
