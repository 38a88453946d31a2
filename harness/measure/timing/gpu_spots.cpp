#include "measure/timing/gpu_spots.hpp"

#include <algorithm>
#include <random>

namespace stencilbench::inline measure {
namespace {

constexpr std::int64_t gpu_spots_per_output = 32;
constexpr std::int64_t gpu_spot_bytes = 256;

}  // namespace

GpuSpots::GpuSpots(Gpu& gpu) : SpotChecks(gpu_spots_per_output, gpu_spot_bytes, std::random_device()()), gpu_(gpu) {}

void GpuSpots::watch_array(const Argument& output, ValueType type, const GpuArray& array) {
  const KernelArgument bound = array.as(output);
  const DeviceAddress start = bound.bits + bound.first * size_of(type);
  const std::int64_t bytes = (bound.end - bound.first) * size_of(type);
  const auto read_one = [this, start](std::int64_t at, std::span<std::byte> to) { gpu_.download(to, start + at); };
  for (const std::int64_t at : watch({output.name, type, bytes, read_one})) {
    resets_.push_back(
        {start + at, array.kept_address_of(start + at), static_cast<sb::Word>(std::min(gpu_spot_bytes, bytes - at))});
  }
  gathered_ = gpu_.allocate(resets_.size() * gpu_spot_bytes);
}

SpotChecks::Snapshot GpuSpots::read() const {
  if (resets_.empty()) return {};
  std::vector<sb::Piece> pieces;
  pieces.reserve(resets_.size());
  for (const sb::Piece& spot : resets_)
    pieces.push_back({gathered_->address() + pieces.size() * gpu_spot_bytes, spot.to, spot.bytes});
  gpu_.copy_pieces(pieces);
  const std::span<std::byte> staged = gpu_.staging(pieces.size() * gpu_spot_bytes);
  gpu_.download(staged, gathered_->address());
  Snapshot snapshot;
  for (const sb::Piece& piece : pieces) {
    const std::span<std::byte> spot = staged.subspan(piece.to - gathered_->address(), piece.bytes);
    snapshot.emplace_back(spot.begin(), spot.end());
  }
  return snapshot;
}

}  // namespace stencilbench::inline measure
