#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace stencilbench::inline support {

/// A 128-bit content hash (XXH3). Stored digests stay valid, so the function must never change.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  /// The first `digits` of 32 hexadecimal digits.
  std::string hex(std::size_t digits = 32) const;
};

Digest digest_of(const void* data, std::size_t size);
inline Digest digest_of(std::string_view text) { return digest_of(text.data(), text.size()); }

/// Hashes a sequence of parts, so that ("ab", "c") and ("a", "bc") differ.
class Hasher {
 public:
  Hasher& add(const Digest& part);
  Hasher& add(std::string_view part) { return add(digest_of(part)); }
  Hasher& add(std::uint64_t part) { return add(Digest{0, part}); }
  Digest digest() const { return state_; }

 private:
  Digest state_;
};

/// Scrambles a counter into uniform bits (the SplitMix64 finaliser), the same on every platform.
constexpr std::uint64_t mix_bits(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

}  // namespace stencilbench::inline support
