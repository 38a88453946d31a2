#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace stencilbench {

/// Has Google Benchmark call `time(entrant)` once for each entrant in each round, in a new random order each round.
/// Returns the seconds by entrant and round.
std::vector<std::vector<double>> time_interleaved(std::size_t entrants, int rounds, std::uint64_t seed,
                                                  const std::function<double(std::size_t)>& time);

}  // namespace stencilbench
