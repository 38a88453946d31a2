#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/emulator/larger_grid.hpp"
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
///
/// For a larger grid, all of its blocks are dispatched, as many at a time as on the device. But each line of the
/// emulated grid is followed in only one of the copies, through a cache that is as much smaller. So the traffic is that
/// of the emulated grid's bytes, with the larger grid's reuse.
class CacheModel {
 public:
  explicit CacheModel(const GpuModel& model, LargerGrid grid = {});

  /// Takes the accesses of each lane of the launch's next block, in the order of dispatch.
  void add_block(std::span<const std::span<const std::uint32_t>> lanes, const std::optional<BlockPlace>& place = {});
  /// Lets the resident blocks finish, and writes dirty lines back. Several chiplets also forget theirs, as they do not
  /// see each other's stores. `ranges` is the count of chiplets for which the kernel places its blocks.
  void end_launch(int ranges = 1);

  const ModelledTraffic& traffic() const { return traffic_; }

 private:
  struct Request {
    std::uint32_t step = 0;
    std::uint32_t access = 0;
  };
  /// The lines that a block's warps ask for.
  struct Trace {
    std::uint32_t steps = 0;
    /// By copy, and then by step.
    std::vector<Request> requests;
    /// Where those of each copy start, and then their end.
    std::vector<std::uint32_t> starts;
  };
  struct Block {
    std::shared_ptr<const Trace> trace;
    const Request* next = nullptr;
    const Request* end = nullptr;
    std::uint32_t step = 0;
    std::uint32_t steps = 0;
  };
  struct Chiplet {
    /// The ways of each set, the most recent first.
    std::vector<std::uint32_t> lines;
    std::vector<Block> resident;
  };

  Trace coalesced(std::span<const std::span<const std::uint32_t>> lanes) const;
  Trace shared_among_copies(Trace trace) const;
  void start(const std::shared_ptr<const Trace>& trace, int copy);
  /// Each resident block takes one step.
  void advance(Chiplet& chiplet);
  void request(Chiplet& chiplet, std::uint32_t access);

  GpuModel model_;
  LargerGrid grid_;
  std::uint32_t sets_;
  std::vector<Chiplet> chiplets_;
  /// The blocks that a chiplet holds at once in this launch.
  std::size_t room_ = 1;
  std::size_t dispatched_ = 0;
  /// The launch's blocks so far, if they are to be dispatched over several copies.
  std::vector<std::shared_ptr<const Trace>> traces_;
  std::vector<std::optional<BlockPlace>> places_;
  ModelledTraffic traffic_;
};

}  // namespace stencilbench::inline device
