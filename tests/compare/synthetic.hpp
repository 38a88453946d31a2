#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "results/records.hpp"
#include "support/hash.hpp"

namespace stencilbench {

/// The same numbers on every platform, which the standard distributions do not promise.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : counter_(mix_bits(seed)) {}

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(mix_bits(counter_++) >> 12U) + 0.5) * 0x1p-52; }
  double exponential() { return -std::log(uniform()); }
  bool chance(double probability) { return uniform() < probability; }
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t counter_;
};

/// Samples that scatter by 0.2% around `seconds`, evenly in both processes and rounds.
inline std::vector<Sample> steady_samples(double seconds, int processes, int rounds) {
  std::vector<Sample> samples;
  for (int process = 0; process < processes; ++process) {
    for (int round = 0; round < rounds; ++round) {
      const double offset = (process - (processes - 1) / 2.0) / processes + (round - (rounds - 1) / 2.0) / rounds;
      samples.push_back({process, round, seconds * (1 + 0.002 * offset)});
    }
  }
  return samples;
}

}  // namespace stencilbench
