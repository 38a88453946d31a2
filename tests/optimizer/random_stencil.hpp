#pragma once

#include <cstdint>
#include <iterator>
#include <string>

#include "support/hash.hpp"

namespace stencilbench {

/// Random choices that are the same on every platform.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : counter_(mix_bits(seed)) {}

  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(mix_bits(counter_++) % (high - low + 1)); }
  bool chance(int percent) { return between(0, 99) < percent; }
  template <class List>
  auto among(const List& list) {
    return std::begin(list)[between(0, static_cast<int>(std::size(list)) - 1)];
  }
  template <class T>
  T among(std::initializer_list<T> list) {
    return among<std::initializer_list<T>>(list);
  }

 private:
  std::uint64_t counter_;
};

/// From this seed on, a stencil has 4 to 9 calls, which mostly read what they and the calls before them overwrite.
inline constexpr std::uint64_t first_seed_of_many_calls = 1'000'000;

/// The text of a well-conditioned stencil that may use any part of the language. Its reads are valid on every domain
/// within its own, except that a few stencils count on having no missing neighbours.
/// It has the int scalars first_element, end_element, first_level and end_level, which may take any value.
std::string random_stencil(std::uint64_t seed);

}  // namespace stencilbench
