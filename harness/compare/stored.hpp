#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/verdict.hpp"
#include "results/records.hpp"

namespace stencilbench::inline compare {

/// A case, and the run that holds its reference and its bandwidth probe.
struct CaseInRun {
  const Run& run;
  const CaseResult& result;
};

/// How far the case's time may differ between the two runs with no change of code, as a logarithm. It is the shift
/// that the reference or the bandwidth probe shows, plus a margin for what they do not show: `margin` if given, else
/// 15% if the same reference was timed in both runs, else 30%.
double drift_allowance(const CaseInRun& base, const CaseInRun& candidate, std::optional<double> margin);

struct StoredJudgement {
  Judgement judgement;
  /// What limits the evidence.
  std::string caveat;
};

/// Compares unpaired samples by Welch's method, and widens every bound by `allowance`. The unit is the process; for a
/// side with a single process it is the repetition. A side with a single sample gives no interval and no verdict.
/// Each side needs a sample, and all must be positive and finite.
StoredJudgement judge_stored(const std::vector<Sample>& base, const std::vector<Sample>& candidate,
                             const DecisionRule& rule, double allowance);

/// Whether the case has samples, and all are times that judge_stored accepts.
bool has_usable_times(const CaseResult& result);

}  // namespace stencilbench::inline compare
