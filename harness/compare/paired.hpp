#pragma once

#include <span>
#include <vector>

#include "compare/verdict.hpp"
#include "results/records.hpp"

namespace stencilbench::inline compare {

/// One number a process: the interquartile mean of log(candidate / base) over the rounds in which both were timed.
std::vector<double> process_log_ratios(const std::vector<Sample>& candidate, const std::vector<Sample>& base);

/// The stopping rule: whether another process should be run. It may be asked after every process, and the caller may
/// stop at any time for a reason that does not depend on the ratios, such as a time budget.
bool is_open(std::span<const double> log_ratios, const DecisionRule& rule);

/// The verdict when sampling has ended, for either reason. It is never inconclusive where is_open is false.
/// Needs at least one ratio.
Judgement judge_paired(std::span<const double> log_ratios, const DecisionRule& rule);

}  // namespace stencilbench::inline compare
