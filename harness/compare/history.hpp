#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compare/change_points.hpp"
#include "results/series.hpp"
#include "support/named.hpp"

namespace stencilbench::inline compare {

enum class ChangeCause : std::uint8_t {
  /// The bundle changed.
  code,
  /// The timing method changed, or the bundle stayed but the compiler or the harness runtime changed.
  toolchain,
  /// The reference and the bandwidth probe moved with the case.
  machine,
  unknown,
};
constexpr auto names_of(ChangeCause /*any*/) { return std::array{"code", "toolchain", "machine", "unknown"}; }

struct HistoryChange {
  ChangeKind kind = ChangeKind::step;
  ChangeCause cause = ChangeCause::unknown;
  /// The last point before a step and the first after it; the first and the last point of a drift.
  SeriesPoint from;
  SeriesPoint to;
  /// Time after over time before.
  double ratio = 1;
  /// Whether the ratio is that of the case's time divided by its reference's.
  bool relative_to_reference = false;
  /// The points after `from` and up to `to` whose bundle differs from that of the point before.
  std::vector<SeriesPoint> new_code;
};

struct SeriesHistory {
  Series series;
  /// Oldest first.
  std::vector<HistoryChange> changes;
};

struct HistoryOptions {
  /// The smallest change worth reporting, as a fraction.
  double threshold = 0.02;
  /// About the chance of a false change in any of the series.
  double alpha = 0.05;
};

/// Finds the steps and drifts of each series; docs/verdicts.md has the method. Drops points without a positive time,
/// and passes over disturbed ones. Throws a UserError for bad options.
std::vector<SeriesHistory> analyse_history(std::vector<Series> all_series, const HistoryOptions& options = {});

}  // namespace stencilbench::inline compare
