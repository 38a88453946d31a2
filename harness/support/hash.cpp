#include "support/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>

namespace stencilbench::inline support {

std::string Digest::hex(std::size_t digits) const { return fmt::format("{:016x}{:016x}", high, low).substr(0, digits); }

Digest digest_of(const void* data, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.high64, hash.low64};
}

Hasher& Hasher::add(const Digest& part) {
  const std::array words = {state_.high, state_.low, part.high, part.low};
  state_ = digest_of(words.data(), sizeof words);
  return *this;
}

}  // namespace stencilbench::inline support
