// Timed calls write over the results of earlier ones, so a call that does nothing leaves the right values behind. To
// catch that in every call, a few small spots of each output get their first values again before it, and are read
// after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure/validation/result_summary.hpp"

namespace stencilbench::inline measure {

/// An output's array on any device and in any layout, padding included.
struct OutputMemory {
  std::string name;
  ValueType type = ValueType::real;
  std::int64_t bytes = 0;
  std::function<void(std::int64_t offset, std::span<std::byte> to)> read;
  std::function<void(std::int64_t offset, std::span<const std::byte> from)> write;
};

class SpotChecks {
 public:
  /// The bytes of each spot.
  using Snapshot = std::vector<std::vector<std::byte>>;

  /// `spot_bytes` is a multiple of 8. The seed picks the places.
  SpotChecks(std::int64_t most_spots_per_output, std::int64_t spot_bytes, std::uint64_t seed)
      : most_spots_(most_spots_per_output), spot_bytes_(spot_bytes), seed_(seed) {}
  virtual ~SpotChecks() = default;

  /// The output must hold its first values. Returns the offsets of its spots.
  std::vector<std::int64_t> watch(OutputMemory output);
  virtual void reset() const;
  virtual Snapshot read() const;
  /// How the spots differ from what the same code left there in an earlier call, if they do.
  std::optional<std::string> find_fault(const Snapshot& earlier, const ResultSummary& expected) const;

 private:
  struct Spot {
    std::size_t output;
    std::int64_t offset;
    std::vector<std::byte> first_bytes;
  };

  std::int64_t most_spots_;
  std::int64_t spot_bytes_;
  std::uint64_t seed_;
  std::vector<OutputMemory> outputs_;
  std::vector<Spot> spots_;
};

}  // namespace stencilbench::inline measure
