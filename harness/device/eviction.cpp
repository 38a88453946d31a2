#include "device/eviction.hpp"

#include <algorithm>
#include <cstring>

#include "target/cpu.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#include <emmintrin.h>
#endif

namespace stencilbench::inline device {
namespace {

constexpr std::int64_t cache_line = 64;

bool has_fast_flush() {
#if defined(__x86_64__)
  unsigned features = 0;
  unsigned other = 0;
  // The older clflush is serialised, and takes longer than sweeping the caches.
  return __get_cpuid_count(7, 0, &other, &features, &other, &other) != 0 && (features & bit_CLFLUSHOPT) != 0;
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

void flush_lines([[maybe_unused]] const std::byte* begin, [[maybe_unused]] const std::byte* end) {
#if defined(__x86_64__)
  for (; begin < end; begin += cache_line) asm volatile("clflushopt %0" : : "m"(*begin));
#elif defined(__aarch64__)
  for (; begin < end; begin += cache_line) asm volatile("dc civac, %0" : : "r"(begin) : "memory");
#endif
}

void wait_for_flushes() {
#if defined(__x86_64__)
  asm volatile("mfence" : : : "memory");
#elif defined(__aarch64__)
  asm volatile("dsb sy" : : : "memory");
#endif
}

void sweep_caches(const Team& team) {
  static const std::vector<char> other_data(4 * std::max<std::int64_t>(host_cpu().cache_bytes, 16 << 20), 1);
  team.share(std::ssize(other_data) / cache_line, [](std::int64_t begin, std::int64_t end) {
    for (std::int64_t line = begin; line < end; ++line)
      static_cast<const volatile char*>(other_data.data())[line * cache_line];
  });
}

}  // namespace

bool can_flush_lines() {
  static const bool answer = has_fast_flush();
  return answer;
}

void evict_from_caches(const MemoryRanges& ranges, const Team& team) {
  if (!can_flush_lines()) return sweep_caches(team);
  // Each thread takes its part of every range, since that is the part in its own caches.
  constexpr std::int64_t parts = 1 << 16;
  team.share(parts, [&](std::int64_t begin, std::int64_t end) {
    for (const std::span<const std::byte> range : ranges) {
      const std::int64_t lines = (std::ssize(range) + cache_line - 1) / cache_line;
      flush_lines(range.data() + lines * begin / parts * cache_line, range.data() + lines * end / parts * cache_line);
    }
    wait_for_flushes();
  });
}

void copy_past_caches(std::span<std::byte> to, std::span<const std::byte> from, const Team& team) {
  team.share(std::ssize(to) / cache_line, [&](std::int64_t begin, std::int64_t end) {
#if defined(__x86_64__)
    auto* const target = reinterpret_cast<__m128i*>(to.data());
    const auto* const source = reinterpret_cast<const __m128i*>(from.data());
    constexpr std::int64_t per_line = cache_line / sizeof(__m128i);
    for (std::int64_t i = begin * per_line; i < end * per_line; ++i) _mm_stream_si128(target + i, source[i]);
#else
    std::memcpy(&to[begin * cache_line], &from[begin * cache_line], (end - begin) * cache_line);
    flush_lines(to.data() + begin * cache_line, to.data() + end * cache_line);
#endif
    wait_for_flushes();
  });
}

}  // namespace stencilbench::inline device
