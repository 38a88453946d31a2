// Asking for cache lines before they are needed.

// For a prefetch that names no cache level. Those of generated kernels have their schedule's.
#if !defined(SB_PREFETCH_CACHE_LEVEL)
#define SB_PREFETCH_CACHE_LEVEL 2
#endif

namespace sb {

/// Into the first-level or the second-level cache.
template <int cache_level = SB_PREFETCH_CACHE_LEVEL>
SB_INLINE void prefetch(const void* address) {
  __builtin_prefetch(address, 0, 4 - cache_level);
}

/// Over the levels k of a scan, this covers the same levels of `lanes` columns.
template <int cache_level, class T>
SB_INLINE void prefetch_share(const T* first_column, int64_t column_size, int64_t k) {
  prefetch<cache_level>(first_column + (k & (lanes - 1)) * column_size + vector_start(k));
}

/// Whether the element is not among the recent ones, which it then joins.
template <int64_t history>
SB_INLINE bool is_new(int32_t* recent, int64_t element) {
  int32_t& entry = recent[element & (history - 1)];
  if (entry == element) return false;
  entry = static_cast<int32_t>(element);
  return true;
}

template <int cache_level, class T>
SB_INLINE void prefetch_levels(const T* column, range levels) {
  constexpr int64_t line = line_bytes / sizeof(T);
  // Unrolled, they come so fast that Zen 5 drops some.
#pragma GCC unroll 1
  for (int64_t k = levels.begin & -line; k < levels.end; k += line) prefetch<cache_level>(column + k);
}

/// Fetches each group of 8 levels in which the mask holds somewhere. Listing them first saves a branch for each.
template <int cache_level, class... T>
SB_INLINE void prefetch_where(const uint8_t* mask, range levels, const T*... columns) {
  for (int64_t first = levels.begin & -8; first < levels.end; first += 512) {
    uint64_t groups = 0;
    for (int64_t k = first; k < min(levels.end, first + 512); k += 8)
      groups |= uint64_t{raw_load<uint64_t>(mask + k) != 0} << (k - first) / 8;
    for (; groups != 0; groups &= groups - 1)
      (prefetch<cache_level>(columns + first + 8 * __builtin_ctzll(groups)), ...);
  }
}

}  // namespace sb
