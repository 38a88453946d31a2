#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "device/embedded/array_words.hpp"

namespace stencilbench::inline device {

using DeviceAddress = std::uint64_t;

/// Frees its memory. It must not outlive its Gpu.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  /// A multiple of 256.
  virtual DeviceAddress address() const = 0;
};

/// One parameter of a kernel.
struct KernelArgument {
  const Argument* declared = nullptr;
  /// The address of element 0, slot 0 and level 0; for a scalar, a word that starts with the value in its own type.
  std::uint64_t bits = 0;
  /// In values. Elements are contiguous.
  std::int64_t slot_stride = 0;
  std::int64_t level_stride = 0;
  /// The offsets [first, end) from that address are the array.
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// A launch of the plan, with its sizes worked out and checked against the device's limits.
struct ReadyLaunch {
  std::string kernel;
  /// Blocks. A launch with a 0 here starts no kernel, but still passes its order on.
  std::array<std::int64_t, 3> grid{};
  std::array<int, 3> block{};
  std::vector<KernelArgument> arguments;
  /// Below the bundle's `streams`.
  int stream = 0;
  /// Earlier launches, on other streams, that must have ended.
  std::vector<int> after;
  int call = 0;

  std::int64_t blocks() const { return grid[0] * grid[1] * grid[2]; }
};

/// What a reader of a program's times should know beside them.
struct TimingRemarks {
  /// Why they may mislead, such as a slow clock. Empty if there is no reason.
  std::string warning;
  /// For an OpenACC reference: the seconds that the same clock gives for an empty nest.
  std::optional<double> empty_nest_seconds;
};

/// A loaded bundle. It must not outlive its Gpu.
class GpuProgram {
 public:
  virtual ~GpuProgram() = default;
  /// Runs every launch and waits for them.
  virtual void run() = 0;
  virtual void run(std::size_t launch) = 0;
  /// The seconds from before the first launch until the host has waited for the last. `prepare` is called before each
  /// try, and then the caches are flushed if `cold`. A try at a slow clock may be dropped and repeated.
  virtual double time(const std::function<void()>& prepare, bool cold) = 0;
  /// About all calls of time() so far. It may measure.
  virtual TimingRemarks remarks() { return {}; }
};

/// A real or emulated device. Every failure throws a UserError, and every call has ended when it returns.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) = 0;
  virtual void upload(DeviceAddress to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, DeviceAddress from) = 0;
  virtual void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) = 0;
  /// Host memory for which upload() and download() are quickest. It holds anything, and serves until the next call of
  /// this or copy_pieces().
  virtual std::span<std::byte> staging(std::size_t bytes) = 0;

  // These three run on the device, and only after something has been loaded, which tells what to compile them for.

  /// Sets an array's values, and poisons all around them.
  virtual void fill(DeviceAddress array, const sb::ArrayRows& rows, const sb::Filling& filling) = 0;
  virtual sb::Fingerprint examine(DeviceAddress array, const sb::ArrayRows& rows) = 0;
  /// Many small copies, at the price of one.
  virtual void copy_pieces(std::span<const sb::Piece> pieces) = 0;

  /// An OpenACC bundle has one launch, with no grid and with all its arguments.
  virtual std::unique_ptr<GpuProgram> load(const Executable& executable, std::vector<ReadyLaunch> launches) = 0;
  /// Someone else's host code, which launches its own kernels on the device's memory. `openacc_library` is its file if
  /// we have built it with OpenACC, and else empty.
  virtual std::unique_ptr<GpuProgram> load_routine(std::function<void()> routine, const std::string& arch,
                                                   const std::filesystem::path& openacc_library) = 0;
};

}  // namespace stencilbench::inline device
