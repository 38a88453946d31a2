#include "measure/bandwidth.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "measure/scalars.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "support/memory.hpp"

namespace stencilbench {
namespace {

constexpr const char* probe_source =
#include "probe.cpp.inc"
    ;

struct ProbeKernel {
  const char* name;
  /// Arrays read plus arrays written, counted as compulsory bytes are.
  int streams;
};

constexpr std::array<ProbeKernel, 4> probe_kernels = {{{"read", 3}, {"copy", 2}, {"triad", 3}, {"update", 4}}};

/// Larger than the caches, or stores that are still cached at the end would count as traffic.
std::int64_t probe_length() {
  const double bytes = std::clamp(2.0 * static_cast<double>(host_cpu().cache_bytes), 64e6, 1e9);
  return static_cast<std::int64_t>(std::min(bytes, available_memory() / 6) / sizeof(double)) / 1024 * 1024;
}

}  // namespace

Bundle bandwidth_probe_bundle() {
  const VectorUnit unit = host_vector_unit();
  Bundle bundle = bundle_with_prelude(fmt::format("#define SB_LANES {}\n{}", unit.lanes, probe_source), unit);
  const Shape array{ElementKind::cell};
  bundle.arguments = {{"a", Role::out, ValueType::real, array},
                      {"b", Role::in, ValueType::real, array},
                      {"c", Role::in, ValueType::real, array},
                      {builtin::count_of(ElementKind::cell), Role::scalar, ValueType::integer}};
  return bundle;
}

std::vector<std::pair<std::string, double>> probe_bandwidth(const Executable& probe, const Team& team, CacheState cache,
                                                            int rounds, std::uint64_t seed) {
  const Mesh arrays{{.cells = probe_length()}};
  CallData call{&arrays, size_scalars(arrays.counts, min_levels)};
  for (const Argument& argument : probe.bundle.arguments) {
    if (!argument.is_field()) continue;
    Field& field =
        call.fields
            .try_emplace(argument.name, argument.type, argument.shape, arrays.counts, min_levels, call.fields.size())
            .first->second;
    auto* values = static_cast<double*>(field.data());
    team.share(arrays.counts.cells,
               [&](std::int64_t begin, std::int64_t end) { std::fill(values + begin, values + end, 1.0); });
  }

  std::vector<Executable> kernels(probe_kernels.size(), probe);
  Bench bench(call, team, cache, 0);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    kernels[i].bundle.plan = {{fmt::format("probe_{}", probe_kernels[i].name)}};
    bench.add(kernels[i]);
  }
  const auto seconds =
      time_interleaved(bench.size(), rounds, seed, [&](std::size_t kernel) { return bench.time(kernel); });
  std::vector<std::pair<std::string, double>> rates;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const double bytes = static_cast<double>(arrays.counts.cells) * sizeof(double) * probe_kernels[i].streams;
    for (const double taken : seconds[i]) rates.emplace_back(probe_kernels[i].name, bytes / taken);
  }
  return rates;
}

}  // namespace stencilbench
