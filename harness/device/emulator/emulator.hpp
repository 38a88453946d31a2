#pragma once

#include <map>
#include <vector>

#include "device/emulator/cache_model.hpp"
#include "device/gpu.hpp"

namespace stencilbench::inline device {

/// What the host's compiler builds for a bundle whose back end is "emulated": the same kernel text behind a shim.
Bundle bundle_for_host(const Bundle& emulated);

/// Runs kernel text on the host, block by block. It checks every offset, and that no call writes an output point twice.
/// Blocks run in shuffled order, and launches as late as their streams and events allow. It never yields a time.
class Emulator : public Gpu {
 public:
  /// With a cache model, blocks run in the order of dispatch and feed it their accesses.
  explicit Emulator(CacheModel* cache = nullptr) : cache_(cache) {}

  std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) override;
  void upload(DeviceAddress to, std::span<const std::byte> from) override;
  void download(std::span<std::byte> to, DeviceAddress from) override;
  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override;
  std::span<std::byte> staging(std::size_t bytes) override;
  void fill(DeviceAddress array, const sb::ArrayRows& rows, const sb::Filling& filling) override;
  sb::Fingerprint examine(DeviceAddress array, const sb::ArrayRows& rows) override;
  void copy_pieces(std::span<const sb::Piece> pieces) override;
  std::unique_ptr<GpuProgram> load(const Executable& executable, std::vector<ReadyLaunch> launches) override;
  std::unique_ptr<GpuProgram> load_routine(std::function<void()> routine, const std::string& arch,
                                           const std::filesystem::path& openacc_library) override;

 private:
  class Memory;
  class Program;

  std::byte* on_host(DeviceAddress address, std::size_t bytes) const;

  CacheModel* cache_;
  /// Addresses are made up, so that the cache model gives the same figures every time.
  DeviceAddress next_address_ = 1 << 20;
  std::map<DeviceAddress, std::span<std::byte>> allocations_;
  std::vector<std::byte> staging_;
};

}  // namespace stencilbench::inline device
