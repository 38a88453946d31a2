#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "target/gpu.hpp"

namespace stencilbench::inline device {

/// In cache lines.
struct ModelledTraffic {
  std::int64_t reads = 0;
  /// Each is a line read from memory.
  std::int64_t read_misses = 0;
  std::int64_t written_back = 0;

  double hit_rate() const { return reads == 0 ? 0 : 1 - static_cast<double>(read_misses) / static_cast<double>(reads); }
  double bytes() const { return static_cast<double>(read_misses + written_back) * GpuModel::l2_line_bytes; }
};

/// One set-associative, write-back L2 for each chiplet, with the least recently used line evicted.
/// An access is twice its line, plus 1 for a store. A store takes a line without reading it.
class CacheModel {
 public:
  explicit CacheModel(const GpuModel& model);

  /// Takes the accesses of each lane of the launch's next block, in the order of dispatch.
  void add_block(std::span<const std::span<const std::uint32_t>> lanes);
  /// Lets the resident blocks finish, and writes dirty lines back. Several chiplets also forget theirs, as they do not
  /// see each other's stores.
  void end_launch();

  const ModelledTraffic& traffic() const { return traffic_; }

 private:
  struct Block {
    /// For each step, the lines that its warps ask for, and then an end mark.
    std::vector<std::uint32_t> requests;
    std::size_t next = 0;
  };
  struct Chiplet {
    /// The ways of each set, the most recent first.
    std::vector<std::uint32_t> lines;
    std::vector<Block> resident;
  };

  Block coalesced(std::span<const std::span<const std::uint32_t>> lanes) const;
  /// Each resident block takes one step.
  void advance(Chiplet& chiplet);
  void request(Chiplet& chiplet, std::uint32_t access);

  GpuModel model_;
  std::uint32_t sets_;
  std::vector<Chiplet> chiplets_;
  std::size_t dispatched_ = 0;
  ModelledTraffic traffic_;
};

}  // namespace stencilbench::inline device
