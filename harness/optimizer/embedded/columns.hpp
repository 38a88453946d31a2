// Arguments, ranges, and the tiles and rings in which kernels keep columns.

#include <omp.h>

#include "half.hpp"
#include "layout.hpp"
#include "stencilbench_abi.h"

#define SB_INLINE inline __attribute__((always_inline))
#define SB_APART __attribute__((noinline))

namespace sb {

using ::sb::half;

constexpr int64_t lanes = SB_LANES;
constexpr int64_t line_bytes = 64;

template <class T>
SB_INLINE T* data(const sb_call* call, int index) {
  return static_cast<T*>(call->arguments[index].data);
}

/// The length of a column of this many levels.
constexpr int64_t padded(int64_t levels) { return SB_PADDED(levels); }

struct range {
  int64_t begin, end;
};

SB_INLINE int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
SB_INLINE int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }

SB_INLINE range overlap(range a, range b) { return {max(a.begin, b.begin), min(a.end, b.end)}; }

SB_INLINE bool contains(range all, int64_t index) { return index >= all.begin && index < all.end; }

SB_INLINE int64_t within(int64_t index, range all) { return max(min(index, all.end - 1), all.begin); }

/// The calling thread's contiguous part.
SB_INLINE range my_part(range all) {
  const int64_t size = max(all.end - all.begin, 0);
  const int64_t threads = omp_get_num_threads();
  const int64_t thread = omp_get_thread_num();
  return {all.begin + size * thread / threads, all.begin + size * (thread + 1) / threads};
}

/// The first level of the aligned vector that holds `level`.
SB_INLINE int64_t vector_start(int64_t level) { return level & ~(lanes - 1); }

SB_INLINE bool starts_vector(int64_t level) { return level == vector_start(level); }

/// Whether the vector that starts at `level` lies wholly in the range.
SB_INLINE bool fits(int64_t level, range levels) { return level >= levels.begin && level + lanes <= levels.end; }

/// The same for those of its lanes that lie in `live`.
SB_INLINE bool live_lanes_fit(int64_t level, range live, range levels) {
  return max(level, live.begin) >= levels.begin && min(level + lanes, live.end) <= levels.end;
}

/// Places a tile on zeroed stack memory, with room on both sides for reads of other levels.
constexpr int64_t tile_margin = 256;
template <class T>
SB_INLINE T* tile(void* memory, int64_t bytes) {
  __builtin_memset(memory, 0, bytes);
  return static_cast<T*>(memory) + tile_margin;
}
#define SB_TILE_BYTES(type, size) (((size) + 2 * sb::tile_margin) * sizeof(type))
#define SB_TILE(type, size) \
  sb::tile<type>(__builtin_alloca_with_align(SB_TILE_BYTES(type, size), 512), SB_TILE_BYTES(type, size))

/// Keeps track of a ring of columns that are computed on demand. A slot stays valid for `kept_free` demands, its own
/// included.
template <uint32_t columns, uint32_t kept_free, int64_t tags>
struct column_cache {
  static constexpr uint32_t least = 2 * kept_free;
  static constexpr uint32_t quarter = columns / 4 > least ? columns / 4 : least;
  static constexpr uint32_t eighth = columns / 8 > least ? columns / 8 : least;

  /// Longer columns get a shorter ring, which then takes about as much of the cache.
  explicit column_cache(int64_t column) : capacity(column <= 128 ? columns : column <= 512 ? quarter : eighth) {
    for (auto& entry : entries) entry = {-1, 0};
  }

  template <class Compute>
  SB_INLINE int64_t slot_of(int64_t element, const Compute& compute) {
    auto& entry = entries[element & (tags - 1)];
    if (entry.element != element || computed - entry.ordinal > capacity - kept_free) {
      entry = {static_cast<int32_t>(element), computed++};
      compute(element, entry.ordinal & (capacity - 1));
    }
    return entry.ordinal & (capacity - 1);
  }

  const uint32_t capacity;
  uint32_t computed = 0;
  struct {
    int32_t element;
    uint32_t ordinal;
  } entries[tags];
};

}  // namespace sb
