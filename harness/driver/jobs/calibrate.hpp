#pragma once

#include "compare/calibration.hpp"
#include "driver/workers/group_measurer.hpp"

namespace stencilbench::inline driver {

struct CalibrationRequest {
  /// Its calls take turns.
  Matrix matrix;
  TimingOptions timing;
  /// For each slowdown.
  int comparisons = 100;
  /// No comparison starts after this, since noise makes each take longer.
  int minutes = 20;
  /// Keeps a thread streaming through memory in bursts, as a neighbour on a shared machine would.
  bool busy = false;
};

/// Compares two separate builds of a kernel, on the same elements and with 2%, 3% and 5% more for one of them, exactly
/// as a replay would.
Calibration calibrate(const CalibrationRequest& request, Progress& progress);

}  // namespace stencilbench::inline driver
