// Choices that a record shares with the code that acts on them.
#pragma once

#include <array>
#include <cstdint>

#include "support/named.hpp"

namespace stencilbench::inline support {

enum class Fusion : std::uint8_t {
  /// One kernel and one temporary for each step.
  off,
  /// Fuses where the cost model expects a gain.
  on,
  /// Fuses whatever is legal.
  greedy,
};
constexpr auto names_of(Fusion /*any*/) { return std::array{"off", "on", "greedy"}; }

enum class CacheState : std::uint8_t {
  /// No argument is in any cache.
  cold,
  /// The same code has just run on the same data.
  warm,
};
constexpr auto names_of(CacheState /*any*/) { return std::array{"cold", "warm"}; }

}  // namespace stencilbench::inline support
