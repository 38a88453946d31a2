#pragma once

#include <string>

#include "results/records.hpp"

namespace stencilbench {

// A case's name in two parts, for tables that list the implementations of one call under one heading.

/// Such as "calculate_nabla4.default on R2B4, 80 levels, cache=warm".
std::string call_label(const CaseConfig& config);
/// Such as "fusion=on without=cse", or "reference".
std::string implementation_label(const CaseConfig& config);

}  // namespace stencilbench
