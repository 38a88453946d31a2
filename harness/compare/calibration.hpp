#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compare/verdict.hpp"
#include "results/records.hpp"

namespace stencilbench::inline compare {

/// The verdicts on a slowdown of known size.
struct CalibrationSeries {
  /// The share of extra work; 0 for identical code.
  double slowdown = 0;
  std::map<Verdict, int> verdicts;
  /// One entry for each comparison.
  std::vector<double> ratios;
  std::vector<double> seconds_spent;
  int disturbed = 0;
  /// How often "10% over the mean of the last 10 runs" fired on the same samples, and how often it had earlier runs of
  /// the case to go by.
  int mean_rule_alerts = 0;
  int mean_rule_trials = 0;
  std::map<std::string, std::vector<double>> base_times;

  /// Judges one comparison, given as a case with a replay.
  void add(const CaseResult& result, const DecisionRule& rule, double seconds);
};

struct Calibration {
  /// Those that were compared.
  std::vector<std::string> case_names;
  Machine machine;
  DecisionRule rule;
  std::vector<CalibrationSeries> series;
};

/// The customary CI alert, which `calibrate` scores beside the paired verdict: whether `latest` is more than `margin`
/// above the mean of `earlier`. False if there is nothing earlier.
bool exceeds_earlier_mean(double latest, std::span<const double> earlier, double margin = 0.10);

}  // namespace stencilbench::inline compare
