#include "compare/paired.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "results/summary.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline compare {
namespace {

/// The numbers of processes at which sampling may end early. These looks share one part of every risk equally, and
/// the look at the end of the budget has another, so the risks add up wherever the budget ends. A fifth is left
/// unspent, because a trimmed mean's far tails are a little heavier than Student's.
constexpr std::array<std::size_t, 10> early_looks = {4, 6, 8, 11, 15, 20, 28, 40, 60, 100};
constexpr double final_look_share = 0.5;
constexpr double early_look_share = 0.3 / early_looks.size();

Estimate across_processes(std::span<const double> log_ratios) {
  // Trimming lets one disturbed process in ten pass without widening the interval.
  Estimate estimate = trimmed_mean({log_ratios.begin(), log_ratios.end()}, 0.1);
  // A coarse clock can make a few processes agree exactly, which proves nothing.
  constexpr double least_spread = 0.001;
  estimate.standard_error = std::max(estimate.standard_error, least_spread / std::sqrt(log_ratios.size()));
  return estimate;
}

std::optional<Judgement> early_decision(std::span<const double> log_ratios, const DecisionRule& rule) {
  if (!std::binary_search(early_looks.begin(), early_looks.end(), log_ratios.size())) return std::nullopt;
  const Judgement judgement = judge(across_processes(log_ratios), rule, early_look_share);
  if (judgement.verdict == Verdict::inconclusive) return std::nullopt;
  return judgement;
}

}  // namespace

std::vector<double> process_log_ratios(const std::vector<Sample>& candidate, const std::vector<Sample>& base) {
  std::map<int, std::vector<double>> by_process;
  for (const Sample& sample : ratios_by_round(candidate, base)) {
    const double log_ratio = std::log(sample.seconds);
    if (std::isfinite(log_ratio)) by_process[sample.process].push_back(log_ratio);
  }

  return mapped(by_process, [](const auto& rounds) { return trimmed_mean(rounds.second, 0.25).value; });
}

bool is_open(std::span<const double> log_ratios, const DecisionRule& rule) { return !early_decision(log_ratios, rule); }

Judgement judge_paired(std::span<const double> log_ratios, const DecisionRule& rule) {
  if (const auto early = early_decision(log_ratios, rule)) return *early;
  return judge(across_processes(log_ratios), rule, final_look_share);
}

}  // namespace stencilbench::inline compare
