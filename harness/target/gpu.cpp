#include "target/gpu.hpp"

#include <algorithm>
#include <vector>

#include "support/text.hpp"

namespace stencilbench::inline target {
namespace {

constexpr int ceiling(int value, int step) { return (value + step - 1) / step; }
constexpr int rounded_up(int value, int step) { return ceiling(std::max(value, 1), step) * step; }

int resident_on_nvidia(const GpuModel& model, const KernelResources& resources, int warps) {
  constexpr int reserved_shared_bytes = 1024;
  const int warps_by_registers = 4 * (16384 / rounded_up(32 * resources.registers, 256));
  return std::min({32, 64 / warps, warps_by_registers / warps,
                   model.shared_kib * 1024 / rounded_up(resources.shared_bytes + reserved_shared_bytes, 128)});
}

int resident_on_amd(const GpuModel& model, const KernelResources& resources, int waves) {
  const bool rdna = model.warp_width == 32;
  const int waves_per_simd =
      rdna ? std::min(16, 1536 / rounded_up(resources.registers, 24))
           : std::min(resources.scalar_registers > 100 ? 7 : 8, 512 / rounded_up(resources.registers, 8));
  const int blocks =
      std::min(4 * waves_per_simd / waves, model.shared_kib * 1024 / rounded_up(resources.shared_bytes, 512));
  // A block of one wave needs none of the unit's barriers.
  return waves == 1 ? blocks : std::min(blocks, rdna ? 32 : 16);
}

}  // namespace

std::int64_t GpuModel::most_blocks(int dimension, int threads) const {
  constexpr std::int64_t most_threads_on_hip = 4294967295;
  const std::int64_t limit = grid_limits.at(dimension);
  return vendor == GpuVendor::amd ? std::min(limit, most_threads_on_hip / threads) : limit;
}

std::span<const GpuModel> gpu_models() {
  constexpr GpuVendor nvidia = GpuVendor::nvidia;
  constexpr GpuVendor amd = GpuVendor::amd;
  static const std::vector<GpuModel> models = {
      {"a100", "sm_80", nvidia, 1, 108, 32, 164, 40, 0, 2039e9, 9.7e12, {64, 4}, 5},
      {"h100", "sm_90", nvidia, 1, 132, 32, 228, 50, 0, 3350e9, 33.5e12, {64, 4}, 5},
      {"gh200", "sm_90", nvidia, 1, 132, 32, 228, 50, 0, 4023e9, 33.5e12, {64, 4}, 5},
      {"h200", "sm_90", nvidia, 1, 132, 32, 228, 60, 0, 4800e9, 33.5e12, {64, 4}, 5},
      {"mi250x", "gfx90a", amd, 1, 110, 64, 64, 8, 0, 1600e9, 23.9e12, {128, 2}, 10},
      {"mi300a", "gfx942", amd, 6, 228, 64, 64, 4, 256, 5300e9, 61.3e12, {128, 2}, 10},
      {"mi300x", "gfx942", amd, 8, 304, 64, 64, 4, 256, 5300e9, 81.7e12, {128, 2}, 10},
      {"rx7900xtx", "gfx1100", amd, 1, 48, 32, 128, 6, 96, 960e9, 1e12, {128, 2}, 10},
  };
  return models;
}

const GpuModel& gpu_model_named(const std::string& name) {
  const std::string wanted = to_lower(name);
  std::vector<std::string> known;
  for (const GpuModel& model : gpu_models()) {
    if (wanted == model.name || wanted == model.architecture) return model;
    known.push_back(model.name);
    if (std::find(known.begin(), known.end(), model.architecture) == known.end()) known.push_back(model.architecture);
  }
  require_choice("GPU", name, known);
  return gpu_models().front();
}

int resident_blocks(const GpuModel& model, const KernelResources& resources, int threads) {
  const int warps = ceiling(threads, model.warp_width);
  return model.vendor == GpuVendor::nvidia ? resident_on_nvidia(model, resources, warps)
                                           : resident_on_amd(model, resources, warps);
}

double occupancy(const GpuModel& model, const KernelResources& resources, int threads) {
  return static_cast<double>(resident_blocks(model, resources, threads) * rounded_up(threads, model.warp_width)) /
         GpuModel::threads_per_unit;
}

}  // namespace stencilbench::inline target
