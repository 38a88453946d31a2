#include "compare/paired.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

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
  std::map<std::pair<int, int>, double> base_seconds;
  for (const Sample& sample : base) base_seconds[{sample.process, sample.round}] = sample.seconds;

  std::map<int, std::vector<double>> by_process;
  for (const Sample& sample : candidate) {
    const auto partner = base_seconds.find({sample.process, sample.round});
    if (partner == base_seconds.end()) continue;
    const double log_ratio = std::log(sample.seconds) - std::log(partner->second);
    if (std::isfinite(log_ratio)) by_process[sample.process].push_back(log_ratio);
  }

  std::vector<double> log_ratios;
  log_ratios.reserve(by_process.size());
  for (auto& [process, rounds] : by_process) log_ratios.push_back(trimmed_mean(std::move(rounds), 0.25).value);
  return log_ratios;
}

bool is_open(std::span<const double> log_ratios, const DecisionRule& rule) { return !early_decision(log_ratios, rule); }

Judgement judge_paired(std::span<const double> log_ratios, const DecisionRule& rule) {
  if (const auto early = early_decision(log_ratios, rule)) return *early;
  return judge(across_processes(log_ratios), rule, final_look_share);
}

}  // namespace stencilbench::inline compare
