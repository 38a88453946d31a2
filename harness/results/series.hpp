#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/records.hpp"

namespace stencilbench::inline results {

/// One timed case of one run.
struct SeriesPoint {
  std::int64_t run_id = 0;
  std::string started_at;
  std::string commit;
  bool dirty = false;
  std::string compiler;
  std::string runtime_digest;
  std::string bundle_digest;
  /// The median of the case's samples.
  double seconds = 0;
  /// The same for the case's reference in that run.
  std::optional<double> reference_seconds;
  /// The bandwidth that the probe measured beside the case, or else for its threads and cache state.
  std::optional<double> bytes_per_second;
  bool disturbed = false;
  bool has_assumed_inputs = false;
  /// What the run, or an imported file, says about how the time was taken.
  std::string method;

  bool operator==(const SeriesPoint&) const = default;
};

/// The history of one case on one machine under one set of measuring conditions.
struct Series {
  /// With aliases resolved.
  std::string name;
  Machine machine;
  /// 0 and nothing for imported cases.
  int threads = 0;
  std::optional<CacheState> cache;
  /// Oldest first.
  std::vector<SeriesPoint> points;

  bool operator==(const Series&) const = default;
};

}  // namespace stencilbench::inline results
