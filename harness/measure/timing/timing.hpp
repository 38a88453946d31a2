#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "measure/timing/bench.hpp"

namespace stencilbench::inline measure {

/// Has Google Benchmark call `time(implementation)` once for each implementation in each round, in a new random order
/// each round. Returns the seconds by implementation and round.
std::vector<std::vector<double>> time_interleaved(std::size_t implementations, int rounds, std::uint64_t seed,
                                                  const std::function<double(std::size_t)>& time);

/// Lets code in two precisions take turns in the same rounds, although each needs arrays of its own. The i-th
/// implementation that is added goes to `twin` if `is_twin[i]`, and else to `own`.
std::unique_ptr<Bench> join_benches(std::unique_ptr<Bench> own, std::unique_ptr<Bench> twin, std::vector<bool> is_twin);

}  // namespace stencilbench::inline measure
