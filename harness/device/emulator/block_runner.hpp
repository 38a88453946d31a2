#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "device/embedded/lane.hpp"

namespace stencilbench::inline device {

/// Runs the lanes of one block at a time. They follow each other on one stack until one suspends at a barrier or a
/// warp operation, so only kernels that have those pay for more.
class BlockRunner {
 public:
  struct Setup {
    sb_lane_entry entry = nullptr;
    const sb_array* parameters = nullptr;
    sb_dim3 block_size{};
    sb_dim3 grid_size{};
    int warp_width = 32;
    bool traces = false;
    /// Runs the last lane first.
    bool backwards = false;
  };

  explicit BlockRunner(const Setup& setup);
  ~BlockRunner();

  /// Throws a UserError if a lane faults, or if lanes wait for each other for ever.
  void run(const sb_dim3& block);
  /// The accesses of each lane in the last block.
  std::vector<std::span<const std::uint32_t>> traces() const;
  /// The first lane of the last block that has a `first_array`, or null.
  const sb_lane* first_busy_lane() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stencilbench::inline device
