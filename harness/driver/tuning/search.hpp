#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/schedules/schedule_file.hpp"
#include "driver/tuning/trials.hpp"

namespace stencilbench::inline driver {

struct SearchRequest {
  /// What to try, in order, for all kernels at once.
  Moves moves;
  /// Tried before those, such as what won last time, or for another variant.
  std::vector<Moves> hints;
  /// A few candidates are tried, and a winner is confirmed, even if that takes longer.
  double budget_seconds = 0;
  DecisionRule rule;
};

struct SearchResult {
  enum class Outcome : std::uint8_t {
    faster,
    /// No candidate was ahead, or the one that was did not stay so on fresh samples.
    no_gain,
    /// The default code is wrong or does not compile.
    failed,
  };

  Outcome outcome = Outcome::no_gain;
  /// These three are set only for a faster one.
  Moves moves;
  Tuning tuning;
  std::optional<ConfirmedGain> gain;
  /// Besides the default.
  int timed_candidates = 0;
  /// Whether every move had its turn.
  bool is_complete = false;
  /// What was wrong with the default, or else with each candidate that failed.
  std::vector<std::string> faults;
};

/// Improves the case a move at a time, by paired timings, and then sets the winner against it on fresh samples.
SearchResult search_schedules(const Case& usual, const Mesh& mesh, const SearchRequest& request, Trials& trials);

/// Judges the logarithms of a winner's time over the default's, one from each process. Their number must not depend on
/// their values. Nothing unless the gain reaches the rule's threshold, and is real at its alpha.
std::optional<ConfirmedGain> confirmed_gain(std::span<const double> log_ratios, const DecisionRule& rule);

}  // namespace stencilbench::inline driver
