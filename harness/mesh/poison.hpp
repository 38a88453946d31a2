#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "mesh/shape.hpp"
#include "support/hash.hpp"

namespace stencilbench::inline mesh {

/// A signalling NaN: arithmetic hands a quiet one on with the same bits, which would hide a loop that runs too far.
/// Its ints lie far outside every array, and its bytes are neither 0 nor 1.
inline std::uint64_t poison_word_for(ValueType type, std::uint64_t tag) {
  // These 16 bits are a NaN as a half, and twice over as a float.
  if (is_narrow(type)) return (0x7F81 | (mix_bits(tag) & 0x3E)) * 0x0001000100010001;
  return 0x7FF5818181818181 | (mix_bits(tag) & 0x3E3E3E3E3E3E);
}

/// The first byte in [begin, end) that differs from `word` repeated.
inline std::optional<std::int64_t> first_damage(const std::byte* base, std::int64_t begin, std::int64_t end,
                                                std::uint64_t word) {
  const auto* pattern = reinterpret_cast<const std::byte*>(&word);
  for (std::int64_t i = begin; i < end;) {
    if ((i & 7) == 0 && i + 8 <= end && std::memcmp(base + i, pattern, 8) == 0) {
      i += 8;
    } else if (base[i] == pattern[i & 7]) {
      ++i;
    } else {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline mesh
