// Vectors from and to memory, through the cache.

namespace sb {

// Loads. They may reach past a column; what they find there is never selected.

template <class Vector>
SB_INLINE Vector raw_load(const void* from) {
  Vector v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

SB_INLINE vfloat load(const float* from) { return raw_load<vfloat>(from); }
SB_INLINE vfloat load(const half* from) { return from_half_bits(raw_load<vhalf_bits>(from)); }
SB_INLINE vint load(const int32_t* from) { return converted<sb_lane_int>(raw_load<vint32>(from)); }
SB_INLINE vmask load(const uint8_t* from) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  const vint words = each_lane<vint>([&](int i) { return raw_load<sb_lane_int>(from + (i & -SB_LANE_BYTES)); });
  return (words & each_lane<vint>([](int i) { return sb_lane_int{1} << 8 * (i % SB_LANE_BYTES); })) != 0;
}
#if !defined(SB_FLOAT_LANES)
SB_INLINE vdouble load(const double* from) { return raw_load<vdouble>(from); }
#endif

/// Elements, widened so that they can be multiplied by a stride.
#define SB_OFFSETS(indices) __builtin_convertvector(indices, sb::voffset)

template <class Real, class Indices>
SB_INLINE auto gather(const Real* from, const Indices& at) {
  return each_lane<vector_of<Real>>([&](int i) { return from[at[i]]; });
}
template <class Indices>
SB_INLINE vfloat gather(const half* from, const Indices& at) {
  return each_lane<vfloat>([&](int i) { return as_float(from[at[i]]); });
}
template <class Indices>
SB_INLINE vint gather(const int32_t* from, const Indices& at) {
  return each_lane<vint>([&](int i) { return sb_lane_int{from[at[i]]}; });
}
template <class Indices>
SB_INLINE vmask gather(const uint8_t* from, const Indices& at) {
  return each_lane<vint>([&](int i) { return sb_lane_int{from[at[i]]}; }) != 0;
}

/// For levels that the data picks, which are mostly near the vector's own. Any other is kept within `stored`.
template <class Real>
SB_INLINE vector_of<Real> gather_near(const Real* column, int64_t k, vint at, range stored) {
#if SB_X86_BYTES == 64 && !defined(__clang__)
  // It keeps off the columns on either side, which may not be in the cache.
  const int64_t first = max(min(k - lanes / 2, stored.end - 2 * lanes), stored.begin);
  const Real* window = column + first;
  const vint lane = at - ints(first);
  if (__builtin_expect(!any((lane & -2 * SB_LANES) != 0), 1)) {
    if constexpr (sizeof(Real) == SB_LANE_BYTES) {
      return __builtin_shuffle(load(window), load(window + lanes), lane);
    } else {
      return __builtin_shuffle(load(window), load(window + lanes), for_floats(lane));
    }
  }
#else
  const vint shift = at - counting(k);
  if (__builtin_expect(!any((shift < -1) | (shift > 1)), 1)) {
    const Real* own = column + k;
    if constexpr (sizeof(Real) == SB_LANE_BYTES) {
      return shift == 0 ? load(own) : shift < 0 ? load(own - 1) : load(own + 1);
    } else {
      return for_floats(shift) == 0 ? load(own) : for_floats(shift) < 0 ? load(own - 1) : load(own + 1);
    }
  }
#endif
  return gather(column, within(at, stored));
}

// Stores

template <class Vector>
SB_INLINE void raw_store(void* to, Vector v) {
  __builtin_memcpy(to, &v, sizeof v);
}

SB_INLINE void store(float* to, vfloat v) { raw_store(to, v); }
SB_INLINE void store(half* to, vfloat v) { raw_store(to, half_bits(v)); }
SB_INLINE void store(int32_t* to, vint v) { raw_store(to, __builtin_convertvector(v, vint32)); }
SB_INLINE void store(uint8_t* to, vmask m) {
  for (int i = 0; i < lanes; ++i) to[i] = m[i] & 1;
}

/// The other lanes are stored again with the bits that they had. No other thread touches this column.
template <class Vector, class Mask>
SB_INLINE void raw_blend(void* to, Vector v, Mask m) {
#if defined(__clang__)
  // With the plain form below, Clang's code changes the padding. The asm hides where the old bits come from.
  auto old = raw_load<Mask>(to);
  asm("" : "+m"(old));
  raw_store(to, m ? (Mask)v : old);
#else
  raw_store(to, m ? v : raw_load<Vector>(to));
#endif
}

/// Columns are padded to 8 values, so the second half of a longer vector may lie in another thread's column.
template <class Vector>
SB_INLINE void blend_words(void* to, Vector v, vmask m) {
#if SB_X86_BYTES == 64 && SB_LANES == 16
  __builtin_ia32_storeups512_mask(static_cast<float*>(to), (vfloat)v, bits(m));
#elif SB_LANES == 16
  for (int i = 0; i < lanes; ++i) {
    if (m[i]) raw_store(static_cast<int32_t*>(to) + i, v[i]);
  }
#else
  raw_blend(to, v, for_floats(m));
#endif
}

SB_INLINE void blend(float* to, vfloat v, vmask m) { blend_words(to, v, m); }
SB_INLINE void blend(int32_t* to, vint v, vmask m) { blend_words(to, __builtin_convertvector(v, vint32), m); }
static SB_APART inline void blend(half* to, vfloat v, vmask m) {
  const vhalf_bits narrow = half_bits(v);
  for (int i = 0; i < lanes; ++i) {
    if (m[i]) to[i].bits = narrow[i];
  }
}
SB_INLINE void blend(uint8_t* to, vmask v, vmask m) {
  for (int i = 0; i < lanes; ++i) {
    if (m[i]) to[i] = v[i] & 1;
  }
}

#if !defined(SB_FLOAT_LANES)
SB_INLINE void store(double* to, vdouble v) { raw_store(to, v); }
SB_INLINE void blend(double* to, vdouble v, vmask m) {
#if SB_X86_BYTES == 64
  __builtin_ia32_storeupd512_mask(to, v, bits(m));
#else
  raw_blend(to, v, m);
#endif
}
#endif

template <class T, class Vector>
SB_INLINE void store_where(T* to, Vector v, vmask m) {
  if (any(m)) blend(to, v, m);
}

/// A tile's padding may be overwritten, but a vector of 16 can reach beyond that.
template <class T, class Vector>
SB_INLINE void store_in_tile(T* to, Vector v, vmask live) {
  lanes > padded(1) ? blend(to, v, live) : store(to, v);
}

}  // namespace sb
