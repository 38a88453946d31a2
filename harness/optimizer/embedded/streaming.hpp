// Stores past the cache. They pay only for cache lines that are written whole: a line that also gets an ordinary
// store, or that leaves the core's few write-combining buffers half filled, costs many times more.

namespace sb {

/// `to` must be aligned to the vector, and the thread must call finish_streaming().
template <class T, class Vector>
SB_INLINE void stream(T* to, Vector v) {
#if defined(__clang__) && defined(__x86_64__)
  // Clang drops its builtin's hint from some stores of line_at_once, and a line that gets both kinds is very slow.
  if constexpr (sizeof v >= 16) {
#if defined(__AVX__)
    asm("vmovntps %1, %0" : "=m"(*reinterpret_cast<Vector*>(to)) : "v"(v));
#else
    asm("movntps %1, %0" : "=m"(*reinterpret_cast<Vector*>(to)) : "x"(v));
#endif
  } else {
    raw_store(to, v);
  }
#elif defined(__clang__)
  __builtin_nontemporal_store(v, reinterpret_cast<Vector*>(to));
#else
  [[maybe_unused]] auto* const floats = reinterpret_cast<float*>(to);
#if defined(__AVX512F__)
  if constexpr (sizeof v == 64) return __builtin_ia32_movntps512(floats, (vector_of<float, 16>)v);
#endif
#if defined(__AVX__)
  if constexpr (sizeof v == 32) return __builtin_ia32_movntps256(floats, (vector_of<float, 8>)v);
#endif
#if defined(__x86_64__)
  if constexpr (sizeof v == 16) return __builtin_ia32_movntps(floats, (vector_of<float, 4>)v);
#endif
  raw_store(to, v);
#endif
}

SB_INLINE void finish_streaming() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

/// Called for each level in turn, this finds the longest run in which a condition holds. The last began at `start`.
SB_INLINE void extend_run(range& longest, int64_t& start, int64_t k, bool holds) {
  if (!holds) start = k + 1;
  if (k + 1 - start > longest.end - longest.begin) longest = {start, k + 1};
}

/// Whether the answers differ from those of the last call, which `last` remembers.
template <class... Bool>
SB_INLINE bool answers_changed(int64_t& last, Bool... answers) {
  const int64_t before = last;
  last = 0;
  ((last = 2 * last + answers), ...);
  return last != before;
}

/// The values of its cache line that come before a level. A column of floats may start in the middle of a line.
template <class T>
SB_INLINE int64_t place_in_line(const T* column, int64_t k) {
  const auto start = sizeof(T) == 8 ? 0 : static_cast<int64_t>(reinterpret_cast<uintptr_t>(column) / sizeof(T));
  return (start + k) & (line_bytes / sizeof(T) - 1);
}

/// Those of the written levels whose cache lines are written whole.
template <class T>
SB_INLINE range whole_lines(const T* column, range written) {
  constexpr int64_t last = line_bytes / sizeof(T) - 1;
  return {written.begin + last - place_in_line(column, written.begin + last),
          written.end - place_in_line(column, written.end)};
}

/// A partly written line must be read first.
template <int cache_level, class T>
SB_INLINE void prefetch_partial_lines(const T* column, range written) {
  if (place_in_line(column, written.begin) != 0) prefetch<cache_level>(column + written.begin);
  if (place_in_line(column, written.end) != 0) prefetch<cache_level>(column + written.end);
}

// Two ways to send the vectors of a whole line, which come in ascending order.

struct as_they_come {
  template <class T, class Vector>
  SB_INLINE void send(T* column, int64_t k, Vector v) const {
    stream(column + k, v);
  }
};

/// Holds them back until the last has come, so that any number of outputs need one write-combining buffer.
struct line_at_once {
  template <class T, class Vector>
  SB_INLINE void send(T* column, int64_t k, Vector v) {
    constexpr int64_t earlier = line_bytes / sizeof v - 1;
    constexpr int64_t values = sizeof v / sizeof(T);
    const int64_t part = place_in_line(column, k) / values;
    if (part != earlier) return raw_store(held + (earlier == 1 ? 0 : part) * sizeof v, v);
    for (int64_t i = 0; i < earlier; ++i)
      stream(column + k + (i - earlier) * values, raw_load<Vector>(held + i * sizeof v));
    stream(column + k, v);
  }

  alignas(32) char held[line_bytes];
};

/// In a column that starts in the middle of a line, each vector of 16 lies in two.
template <class T>
SB_INLINE bool straddles_lines(const T* column) {
  return place_in_line(column, 0) != 0;
}

template <class T, class Vector>
SB_INLINE vector_of<T, lanes / 2> half_of(const Vector& v, int first) {
  return raw_load<vector_of<T, lanes / 2>>(reinterpret_cast<const T*>(&v) + first);
}

/// For a vector that lies in whole lines.
template <class Sender, class T, class Vector>
SB_INLINE void stream(Sender&& sender, T* column, int64_t k, Vector v) {
  if constexpr (lanes == 16) {
    if (straddles_lines(column)) {
      sender.send(column, k, half_of<T>(v, 0));
      return sender.send(column, k + lanes / 2, half_of<T>(v, lanes / 2));
    }
  }
  sender.send(column, k, v);
}

/// Streams what lies in `lines`, where the mask is the same in all lanes, and stores the rest through the cache.
template <class Sender, class T, class Vector>
SB_INLINE void stream_where(Sender&& sender, T* column, int64_t k, range lines, Vector v, vmask m) {
  if (!any(m)) return;
  if constexpr (lanes == 16) {
    if (straddles_lines(column)) {
      for (int first = 0; first < lanes; first += lanes / 2) {
        if ((bits(m) >> first & 0xFF) == 0) continue;
        contains(lines, k + first) ? sender.send(column, k + first, half_of<T>(v, first))
                                   : raw_blend(column + k + first, half_of<T>(v, first), half_of<int32_t>(m, first));
      }
      return;
    }
  }
  contains(lines, k) ? sender.send(column, k, v) : blend(column + k, v, m);
}

}  // namespace sb
