#pragma once

#include <map>
#include <string>
#include <vector>

#include "compare/verdict.hpp"
#include "results/records.hpp"

namespace stencilbench {

/// The verdicts on a slowdown of known size.
struct CalibrationSeries {
  /// The share of extra work; 0 for identical code.
  double slowdown = 0;
  std::map<Verdict, int> verdicts;
  /// One entry for each comparison.
  std::vector<double> ratios;
  std::vector<double> seconds_spent;
  std::vector<double> base_times;
  /// How often "10% over the mean of the last 10 runs" fired on the same samples. The first has nothing to go by.
  int mean_rule_alerts = 0;

  /// Judges one comparison, given as a case with a replay.
  void add(const CaseResult& result, const DecisionRule& rule, double seconds);
};

struct Calibration {
  std::string case_name;
  Machine machine;
  DecisionRule rule;
  std::vector<CalibrationSeries> series;
};

}  // namespace stencilbench
