// int64 and the division of ints, for kernels that use them. It follows prelude.hpp or gpu_prelude.hpp.

namespace sb {

#if defined(SB_LANES)
#define SB_WHOLE SB_INLINE
using wide_int = int64_t;
SB_INLINE int64_t wide(int64_t x) { return x; }
#else
#define SB_WHOLE SB_DEVICE
using wide_int = long long;
#endif

// Points that are never selected may hold anything, so neither of these two may trap.

SB_WHOLE wide_int quotient(wide_int a, wide_int b) {
  if (b == 0 || b == -1) return static_cast<wide_int>(0 - static_cast<unsigned long long>(a));
  return a / b;
}
SB_WHOLE wide_int whole64(double x) { return x >= -0x1p63 && x < 0x1p63 ? static_cast<wide_int>(x) : 0; }

#if defined(SB_LANES)
SB_INLINE vint quotient(vint a, vint b) {
  return each_lane<vint>([&](int i) { return static_cast<sb_lane_int>(quotient(a[i], b[i])); });
}

#if !defined(SB_FLOAT_LANES)
SB_INLINE vint wide(vint x) { return x; }
SB_INLINE vint whole64(vdouble x) {
  return __builtin_convertvector((x >= -0x1p63) & (x < 0x1p63) ? x : reals(0.0), vint);
}
SB_INLINE vint whole64(vfloat x) { return whole64(real(x)); }

SB_INLINE vint load(const int64_t* from) { return raw_load<vint>(from); }
SB_INLINE void store(int64_t* to, vint v) { raw_store(to, v); }
SB_INLINE void store_where(int64_t* to, vint v, vmask m) {
  if (any(m)) raw_blend(to, v, m);
}
SB_INLINE void store_in_tile(int64_t* to, vint v, vmask /*live*/) { store(to, v); }
/// Moves the values as doubles, which keeps every bit.
SB_INLINE void lanes_to_columns(int64_t* field, const voffset& columns, int64_t* by_level, range levels) {
  lanes_to_columns(reinterpret_cast<double*>(field), columns, reinterpret_cast<double*>(by_level), levels);
}
#endif
#endif

}  // namespace sb
