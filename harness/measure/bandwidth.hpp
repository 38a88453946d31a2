#pragma once

#include <string>
#include <utility>
#include <vector>

#include "device/compiler.hpp"
#include "measure/bench.hpp"

namespace stencilbench {

/// The probe's streaming kernels, for this CPU.
Bundle bandwidth_probe_bundle();
Bundle bandwidth_probe_bundle(const GpuModel& model);

/// Times each kernel of the probe as stencils are timed. Returns its name and its bytes a second for every sample.
std::vector<std::pair<std::string, double>> probe_bandwidth(const Executable& probe, const Team& team, CacheState cache,
                                                            int rounds, std::uint64_t seed, Gpu* gpu = nullptr);

}  // namespace stencilbench
