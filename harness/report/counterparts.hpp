// The cases of a run that a case can be set against, other than its reference.
#pragma once

#include <string>
#include <vector>

#include <optional>
#include "report/ratios.hpp"
#include "results/records.hpp"

namespace stencilbench::inline report {

/// Whether they compute the same under the same conditions, and so were timed in the same rounds.
bool is_same_call(const CaseConfig& a, const CaseConfig& b);

struct SpeedupOverDouble {
  Measured ratio;
  /// False if the two were timed in different processes, as in two shards.
  bool paired = false;
};

/// Nothing for a case in double, and where the run has no time of the case in double.
std::optional<SpeedupOverDouble> speedup_over_double(const Run& run, const CaseResult& result);

struct Gain {
  /// Such as "foreign=dace", "double", or "double (unpaired)".
  std::string over;
  Measured speedup;
  bool has_drifted = false;
};

/// The speedup of generated code over each foreign implementation of its call, and of any case over double precision.
std::vector<Gain> further_gains(const Run& run, const CaseResult& result);

}  // namespace stencilbench::inline report
