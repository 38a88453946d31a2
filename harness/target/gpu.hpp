#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "support/backend.hpp"

namespace stencilbench::inline target {

enum class GpuVendor : std::uint8_t { nvidia, amd };

/// Threads along the elements, and along the levels.
struct BlockShape {
  int elements = 256;
  int levels = 1;

  int threads() const { return elements * levels; }
  bool operator==(const BlockShape&) const = default;
};

inline constexpr int most_threads_in_a_block = 1024;

/// What we know of one GPU. A unit is an SM, a CU, or on RDNA a pair of CUs.
struct GpuModel {
  std::string name;
  std::string architecture;
  GpuVendor vendor = GpuVendor::nvidia;
  /// Each has its own L2, and gets every `chiplets`th block.
  int chiplets = 1;
  int units = 1;
  int warp_width = 32;
  int shared_kib = 64;
  /// Of one chiplet.
  int l2_mib = 4;
  /// Of the cache behind the L2, if there is one.
  int last_cache_mib = 0;
  double peak_bytes_per_second = 0;
  double double_operations_per_second = 0;
  BlockShape block;
  int levels_per_thread = 1;
  /// Blocks in each dimension of a launch. See most_blocks().
  std::array<std::int64_t, 3> grid_limits = {2147483647, 65535, 65535};

  static constexpr int threads_per_unit = 2048;
  static constexpr int l2_line_bytes = 128;
  static constexpr int l2_ways = 16;

  Backend backend() const { return vendor == GpuVendor::nvidia ? Backend::cuda : Backend::hip; }
  /// The most blocks in one dimension of a launch whose blocks have this many threads in it.
  std::int64_t most_blocks(int dimension, int threads) const;
};

std::span<const GpuModel> gpu_models();
/// By model, or by architecture, which means its first model. Throws a UserError for an unknown name.
const GpuModel& gpu_model_named(const std::string& name);

/// What the vendor's compiler gave one kernel.
struct KernelResources {
  std::string kernel;
  /// Of 32 bits, for each thread.
  int registers = 0;
  int scalar_registers = 0;
  /// For each thread.
  int spill_bytes = 0;
  /// For each block.
  int shared_bytes = 0;

  bool operator==(const KernelResources&) const = default;
};

/// The blocks of this many threads that one unit holds at once.
int resident_blocks(const GpuModel& model, const KernelResources& resources, int threads);
/// Their warps, as a share of the most that a unit can hold.
double occupancy(const GpuModel& model, const KernelResources& resources, int threads);

}  // namespace stencilbench::inline target
