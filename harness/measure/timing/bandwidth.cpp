#include "measure/timing/bandwidth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "measure/inputs/scalars.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/codegen/gpu.hpp"
#include "support/memory.hpp"

namespace stencilbench::inline measure {
namespace {

constexpr const char* probe_source =
#include "probe.cpp.inc"
    ;

constexpr const char* gpu_probe_source =
#include "gpu_probe.cu.inc"
    ;

struct ProbeKernel {
  const char* name;
  /// What it reads and writes, in arrays.
  double traffic;
  /// That of the array `a`. It is never inout, since it need not be restored.
  Role role;
};

constexpr std::array<ProbeKernel, 5> probe_kernels = {{{"read", 2, Role::in},
                                                       {"fill", 1, Role::out},
                                                       {"copy", 2, Role::out},
                                                       {"triad", 1.5, Role::out},
                                                       {"update", 3, Role::out}}};

/// The values in each of the two arrays. Far beyond the caches, the size no longer changes the bandwidth.
std::int64_t probe_length(const Bundle& probe, std::int64_t bytes) {
  // A GPU takes this long to make the start and the end of a kernel negligible.
  constexpr double enough_on_a_gpu = 1e9;
  constexpr std::int64_t granule = 2048;
  const double enough = probe.backend == Backend::cpu ? std::max(4 * static_cast<double>(host_cpu().cache_bytes), 128e6)
                                                      : enough_on_a_gpu;
  const double both = std::min({static_cast<double>(bytes), enough, available_memory() / 3});
  return std::max<std::int64_t>(static_cast<std::int64_t>(both / 2 / sizeof(double)) / granule, 1) * granule;
}

std::vector<Argument> probe_arguments() {
  const Shape array{ElementKind::cell};
  return {{"a", Role::out, ValueType::real, array},
          {"b", Role::in, ValueType::real, array},
          {builtin::count_of(ElementKind::cell), Role::scalar, ValueType::integer}};
}

}  // namespace

Bundle bandwidth_probe_bundle() {
  const VectorUnit unit = host_vector_unit();
  Bundle bundle = bundle_with_prelude(fmt::format("#define SB_LANES {}\n{}", unit.lanes, probe_source), unit);
  bundle.arguments = probe_arguments();
  for (const ProbeKernel& kernel : probe_kernels) bundle.plan.push_back({fmt::format("probe_{}", kernel.name)});
  return bundle;
}

Bundle bandwidth_probe_bundle(const GpuModel& model) {
  Bundle bundle = bundle_with_gpu_prelude(gpu_probe_source, model);
  bundle.arguments = probe_arguments();
  const GpuLaunch launch{{"ceil_div(num_cells, 1024)", "1", "1"}, {256, 1, 1}, {"a", "b", "num_cells"}};
  for (const ProbeKernel& kernel : probe_kernels)
    bundle.plan.push_back({fmt::format("probe_{}", kernel.name), "", launch});
  return bundle;
}

BandwidthProbe::BandwidthProbe(const Executable& probe, std::int64_t bytes, const Team& team, CacheState cache,
                               std::uint64_t placement, Gpu* gpu)
    : arrays_{{.cells = probe_length(probe.bundle, bytes)}},
      call_{&arrays_, size_scalars(arrays_.counts, min_levels)},
      kernels_(probe_kernels.size(), probe) {
  for (const Argument& argument : probe.bundle.arguments) {
    if (!argument.is_field()) continue;
    Field& field = call_.fields
                       .try_emplace(argument.name, argument.type, argument.shape, arrays_.counts, min_levels,
                                    placement + call_.fields.size())
                       .first->second;
    auto* values = static_cast<double*>(field.data());
    team.share(arrays_.counts.cells,
               [&](std::int64_t begin, std::int64_t end) { std::fill(values + begin, values + end, 1.0); });
  }
  bench_ = make_bench(call_, team, cache, placement, gpu);
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    kernels_[i].bundle.plan = {probe.bundle.plan.at(i)};
    kernels_[i].bundle.arguments.at(0).role = probe_kernels[i].role;
    bench_->add(kernels_[i], {});
  }
  // These trials are not kept, since the best of several would overstate the bandwidth.
  constexpr int trials = 2;
  double best_rate = 0;
  for (std::size_t turn = 0; turn < trials * kernels_.size(); ++turn) {
    const std::size_t kernel = turn % kernels_.size();
    const double rate = bytes_of(kernel) / bench_->time(kernel);
    if (rate > best_rate) fastest_ = kernel;
    best_rate = std::max(best_rate, rate);
  }
}

const char* BandwidthProbe::kernel() const { return probe_kernels.at(fastest_).name; }

double BandwidthProbe::bytes_of(std::size_t kernel) const {
  return static_cast<double>(arrays_.counts.cells) * sizeof(double) * probe_kernels.at(kernel).traffic;
}

}  // namespace stencilbench::inline measure
