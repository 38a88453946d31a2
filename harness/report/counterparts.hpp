// The cases of a run that a case can be set against, other than its reference.
#pragma once

#include <string>
#include <vector>

#include "report/ratios.hpp"
#include "results/records.hpp"

namespace stencilbench::inline report {

/// Whether they compute the same under the same conditions, and so were timed in the same rounds.
bool is_same_call(const CaseConfig& a, const CaseConfig& b);

struct Gain {
  /// Such as "foreign=dace", "double", or "double (unpaired)".
  std::string over;
  Measured speedup;
  bool has_drifted = false;
};

/// The speedup of generated code over each foreign implementation of its call, and of any case over double precision.
std::vector<Gain> further_gains(const Run& run, const CaseResult& result);

}  // namespace stencilbench::inline report
