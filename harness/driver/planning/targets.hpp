#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/vendor/devices.hpp"
#include "driver/planning/matrix.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline driver {

/// Where code runs, or what it is compiled for.
struct Target {
  Backend backend = Backend::cpu;
  /// Null for the CPU.
  const GpuModel* model = nullptr;
  /// The real device, if the code is to run on one.
  std::optional<DeviceInfo> device;
  /// With `auto` resolved.
  std::vector<int> chiplet_counts = {1};

  const char* default_grid() const { return model != nullptr && backend != Backend::emulated ? "R2B6" : "R2B4"; }
  std::vector<Build> builds_for(const Matrix& matrix) const {
    return model == nullptr ? builds_of(matrix) : builds_of(matrix, *model, chiplet_counts);
  }
};

/// Pairs each back end with the architectures that suit it. Throws a UserError if `for_running` and a device is
/// missing.
std::vector<Target> targets_of(const Matrix& matrix, bool for_running, Progress& progress);

}  // namespace stencilbench::inline driver
