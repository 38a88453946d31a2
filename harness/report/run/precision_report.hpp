// What mixed and single precision gain over double, and what they lose.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "report/ratios.hpp"
#include "results/records.hpp"

namespace stencilbench::inline report {

struct SpeedupOverDouble {
  Measured ratio;
  /// False if the two were timed in different processes, as in two shards.
  bool paired = false;
};

/// Nothing for a case in double, and where the run has no time of the case in double.
std::optional<SpeedupOverDouble> speedup_over_double(const Run& run, const CaseResult& result);

/// A blank line and a table of each output's error, the worst among a call's implementations. Empty if no case has any.
std::string precision_errors_text(std::span<const CaseResult> cases);

/// Such as "vn: 6.1e-08 at most, 2.4e-08 rms". Empty for a case in double.
std::string errors_sentence(const CaseResult& result);

}  // namespace stencilbench::inline report
