#include "measure/timing/bandwidth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "device/kernels.hpp"
#include "measure/inputs/scalars.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/codegen/gpu.hpp"
#include "support/memory.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline measure {
namespace {

constexpr const char* probe_source =
#include "probe.cpp.inc"
    ;

constexpr const char* gpu_probe_source =
#include "gpu_probe.cu.inc"
    ;

constexpr int probe_streams = 8;
constexpr const char* length_argument = "length";
constexpr const char* written_argument = "written";
constexpr const char* turns_argument = "turns";
/// Enough independent ones to keep two units with a latency of six cycles busy.
constexpr int arithmetic_chains = 12;
/// About a third of a millisecond.
constexpr int arithmetic_turns_of_a_thread = 200'000;

/// Of each stream. Far beyond the caches, the size no longer changes the bandwidth.
std::int64_t stream_length(const Bundle& probe, std::int64_t bytes) {
  // A GPU takes this long to make the start and the end of a kernel negligible.
  constexpr double enough_on_a_gpu = 1e9;
  const bool on_cpu = probe.backend == Backend::cpu;
  const double enough = on_cpu ? std::max(4 * static_cast<double>(host_cpu().cache_bytes), 128e6) : enough_on_a_gpu;
  const double taken = std::min({static_cast<double>(bytes), enough, available_memory() / 3});
  // An odd number of lines, or of pairs of warps, puts the streams into different sets of a cache.
  const std::int64_t granule = on_cpu ? 8 : 64;
  return (static_cast<std::int64_t>(taken / sizeof(double)) / probe_streams / granule | 1) * granule;
}

/// What is written counts as the cells, and what is read as the edges. One stream may be a part of each.
Mesh probe_arrays(std::int64_t length, double written_share) {
  const auto whole_writers = static_cast<int>(written_share * probe_streams);
  return {{.cells = (whole_writers + 1) * length, .edges = std::max(probe_streams - whole_writers, 1) * length}};
}

std::vector<Argument> probe_arguments() {
  return {{"a", Role::out, ValueType::real, {ElementKind::cell}},
          {"b", Role::in, ValueType::real, {ElementKind::edge}},
          {length_argument, Role::scalar, ValueType::integer},
          {written_argument, Role::scalar, ValueType::real},
          {turns_argument, Role::scalar, ValueType::integer}};
}

}  // namespace

Bundle bandwidth_probe_bundle() {
  const VectorUnit unit = host_vector_unit();
  Bundle bundle = bundle_with_prelude(
      fmt::format("#define SB_LANES {}\n#define SB_CHAINS {}\n{}", unit.lanes, arithmetic_chains, probe_source), unit);
  bundle.arguments = probe_arguments();
  bundle.plan = {{"probe_memory"}, {"probe_arithmetic"}};
  return bundle;
}

Bundle bandwidth_probe_bundle(const GpuModel& model) {
  Bundle bundle = bundle_with_gpu_prelude(gpu_probe_source, model);
  bundle.arguments = probe_arguments();
  const GpuLaunch launch{
      {"ceil_div(length, 256)", "1", "1"}, {256, 1, 1}, {"a", "b", length_argument, written_argument}};
  bundle.plan = {{"probe_memory", "", launch}};
  return bundle;
}

BandwidthProbe::BandwidthProbe(const Executable& probe, std::int64_t bytes, double written_share, const Team& team,
                               CacheState cache, std::uint64_t placement, Gpu* gpu)
    : length_(stream_length(probe.bundle, bytes)),
      arrays_(probe_arrays(length_, written_share)),
      call_{&arrays_, size_scalars(arrays_.counts, min_levels)},
      kernels_(probe.bundle.plan.size(), probe) {
  call_.scalars[length_argument] = static_cast<double>(length_);
  call_.scalars[written_argument] = written_share;
  call_.scalars[turns_argument] = arithmetic_turns_of_a_thread;
  for (const Argument& array : probe.bundle.arguments) {
    if (!array.is_field()) continue;
    const std::uint64_t own_placement = placement + call_.fields.size();
    Field& field =
        call_.fields.try_emplace(array.name, array.type, array.shape, arrays_.counts, min_levels, own_placement)
            .first->second;
    auto* values = static_cast<double*>(field.data());
    team.share(field.layout().elements,
               [&](std::int64_t begin, std::int64_t end) { std::fill(values + begin, values + end, 1.0); });
  }
  bench_ = make_bench(call_, team, cache, placement, gpu);
  for (std::size_t i = 0; i < kernels_.size(); ++i) kernels_[i].bundle.plan = {probe.bundle.plan[i]};
  bench_->add(kernels_[0], {});
  if (kernels_.size() == 1) return;

  Temporaries none(call_, team);
  const CpuKernels arithmetic(kernels_[1], call_, none);
  std::atomic<int> threads = 0;
  team.share(std::int64_t{1} << 20, [&](std::int64_t /*begin*/, std::int64_t /*end*/) { ++threads; });
  const double operations = 2.0 * arithmetic_chains * host_vector_unit().lanes * arithmetic_turns_of_a_thread * threads;
  constexpr int trials = 3;
  for (int trial = 0; trial < trials; ++trial) {
    const Stopwatch clock;
    arithmetic.run();
    peak_operations_ = std::max(peak_operations_, operations / clock.seconds());
  }
}

double BandwidthProbe::bytes() const { return static_cast<double>(probe_streams * length_) * sizeof(double); }

}  // namespace stencilbench::inline measure
