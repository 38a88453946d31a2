#pragma once

#include <string>

#include "compare/verdict.hpp"
#include "results/records.hpp"

namespace stencilbench::inline compare {

struct UntimedJudgement {
  Verdict verdict = Verdict::unchanged;
  /// Each figure that changed, the worse ones first.
  std::string changes;
};

/// More spills or less occupancy, in any kernel that both have or in the worst of each, is a regression.
UntimedJudgement judge_compiled(const CaseResult& base, const CaseResult& candidate);

/// A model cannot show a slowdown, so traffic that moves beyond the threshold is only inconclusive.
/// On a model grid, only growth of its ratio to the compulsory bytes is.
UntimedJudgement judge_modelled(const CaseResult& base, const CaseResult& candidate, double threshold);

}  // namespace stencilbench::inline compare
