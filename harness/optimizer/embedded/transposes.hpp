// Between columns and buffers that hold each level of several columns as one vector, for scans.

namespace sb {

/// Lane i comes from lane pick(i) of `a` and `b` side by side.
template <class Vector, class Pick>
SB_INLINE Vector shuffle(Vector a, Vector b, Pick pick) {
#if defined(__clang__)
  return each_lane<Vector>([&](int i) { return pick(i) < lanes ? a[pick(i)] : b[pick(i) - lanes]; });
#else
  return __builtin_shuffle(a, b, each_lane<decltype(a < b)>(pick));
#endif
}

/// Swaps the off-diagonal blocks of this size, and then those of twice the size.
template <int block, class Vector>
SB_INLINE void swap_blocks(Vector (&rows)[lanes]) {
  if constexpr (block < lanes) {
#pragma GCC unroll 16
    for (int row = 0; row < lanes; ++row) {
      if ((row & block) != 0) continue;
      const Vector a = rows[row];
      const Vector b = rows[row + block];
      rows[row] = shuffle(a, b, [](int i) -> int { return (i & block) != 0 ? lanes + i - block : i; });
      rows[row + block] = shuffle(a, b, [](int i) -> int { return (i & block) != 0 ? lanes + i : i + block; });
    }
    swap_blocks<2 * block>(rows);
  }
}

/// Doing this twice transposes each block of 4 by 4 floats, with one instruction for each row.
template <class Vector>
SB_INLINE void interleave_fours(Vector (&rows)[lanes]) {
  const auto low = [](int i) -> int { return (i & 1) * lanes + (i & ~3) + (i & 3) / 2; };
  const auto high = [low](int i) { return low(i) + 2; };
#pragma GCC unroll 4
  for (int first = 0; first < lanes; first += 4) {
    Vector* const row = rows + first;
    const Vector old[] = {row[0], row[1], row[2], row[3]};
    row[0] = shuffle(old[0], old[2], low);
    row[1] = shuffle(old[0], old[2], high);
    row[2] = shuffle(old[1], old[3], low);
    row[3] = shuffle(old[1], old[3], high);
  }
}

template <class Vector>
SB_INLINE void transpose(Vector (&rows)[lanes]) {
  if constexpr (sizeof(Vector) == lanes * sizeof(float) && lanes >= 4) {
    interleave_fours(rows);
    interleave_fours(rows);
    swap_blocks<4>(rows);
  } else {
    swap_blocks<1>(rows);
  }
}

/// The levels of a ring that holds a block of `lanes` levels and `reach` more.
constexpr int64_t window_levels(int64_t reach) {
  int64_t levels = lanes;
  while (levels < lanes + reach) levels *= 2;
  return levels;
}

template <int reach, class Real>
SB_INLINE Real* in_window(Real* window, int64_t k) {
  return window + (k & (window_levels(reach) - 1)) * lanes;
}

/// Brings the block of levels that holds k into the ring, if it has any of `needed`. `columns` are offsets into
/// `field`.
template <int reach, class Real>
SB_INLINE void block_to_lanes(Real* window, const Real* field, const voffset& columns, int64_t k, range needed) {
  const int64_t first = vector_start(k);
  if (first >= needed.end || first + lanes <= needed.begin) return;
  vector_of<Real> rows[lanes];
  for (int i = 0; i < lanes; ++i) rows[i] = load(field + first + columns[i]);
  transpose(rows);
  for (int i = 0; i < lanes; ++i) store(in_window<reach>(window, first) + i * lanes, rows[i]);
}

/// The same for all blocks that hold some of `levels`.
template <int reach, class Real>
static SB_APART void blocks_to_lanes(Real* window, const Real* field, const voffset& columns, range levels,
                                     range needed) {
  for (int64_t k = vector_start(levels.begin); k < levels.end; k += lanes)
    block_to_lanes<reach>(window, field, columns, k, needed);
}

template <class Real>
static SB_APART void lanes_to_columns(Real* field, const voffset& columns, const Real* by_level, range levels) {
  Real* to[lanes];
  for (int i = 0; i < lanes; ++i) to[i] = field + columns[i];
  for (int64_t k = vector_start(levels.begin); k < levels.end; k += lanes) {
    vector_of<Real> rows[lanes];
    for (int i = 0; i < lanes; ++i) rows[i] = load(by_level + (k + i) * lanes);
    transpose(rows);
    if (fits(k, levels)) {
      for (int i = 0; i < lanes; ++i) store(to[i] + k, rows[i]);
    } else {
      for (int i = 0; i < lanes; ++i) blend(to[i] + k, rows[i], inside(counting(k), levels));
    }
  }
}

}  // namespace sb
