#pragma once

#include <memory>
#include <vector>

#include "device/gpu_arrays.hpp"
#include "measure/validation/spot_checks.hpp"

namespace stencilbench::inline measure {

/// Spots in arrays on a GPU. One launch resets them all, and another gathers them for one download.
class GpuSpots : public SpotChecks {
 public:
  explicit GpuSpots(Gpu& gpu);

  /// The array must hold its first values, and keep them.
  void watch_array(const Argument& output, ValueType type, const GpuArray& array);
  void reset() const override { gpu_.copy_pieces(resets_); }
  Snapshot read() const override;

 private:
  Gpu& gpu_;
  /// One for each spot, from its first values.
  std::vector<sb::Piece> resets_;
  std::unique_ptr<DeviceMemory> gathered_;
};

}  // namespace stencilbench::inline measure
