#include "device/eviction.hpp"

#include <algorithm>

#include "target/cpu.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace stencilbench {
namespace {

constexpr std::int64_t cache_line = 64;

bool can_flush_lines() {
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
  asm volatile("mfence" : : : "memory");
#elif defined(__aarch64__)
  for (; begin < end; begin += cache_line) asm volatile("dc civac, %0" : : "r"(begin) : "memory");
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

void evict_from_caches(const std::vector<const Field*>& fields, const Team& team) {
  static const bool flushes = can_flush_lines();
  if (!flushes) return sweep_caches(team);
  for (const Field* field : fields) {
    const std::span<const std::byte> bytes = field->bytes();
    team.share(std::ssize(bytes) / cache_line, [&](std::int64_t begin, std::int64_t end) {
      flush_lines(bytes.data() + begin * cache_line, bytes.data() + end * cache_line);
    });
  }
}

}  // namespace stencilbench
