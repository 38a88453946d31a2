// Vector types, their masks and conversions, and plain arithmetic. Every type has the same number of lanes, so beside
// doubles the floats fill half a register.

#undef SB_LANE_BYTES
#undef SB_X86_BYTES

#if defined(SB_FLOAT_LANES)
#define SB_LANE_BYTES 4
using sb_lane_int = int32_t;
#else
#define SB_LANE_BYTES 8
using sb_lane_int = int64_t;
using vdouble = double __attribute__((vector_size(8 * SB_LANES)));
#endif

// The bytes of a register, if the compiler has x86 instructions for it.
#if defined(__AVX512DQ__) && SB_LANES * SB_LANE_BYTES == 64
#define SB_X86_BYTES 64
#elif defined(__AVX2__) && SB_LANES * SB_LANE_BYTES == 32
#define SB_X86_BYTES 32
#elif defined(__x86_64__) && SB_LANES * SB_LANE_BYTES == 16
#define SB_X86_BYTES 16
#else
#define SB_X86_BYTES 0
#endif

/// Halves are computed as floats too, and rounded after each operation.
using vfloat = float __attribute__((vector_size(4 * SB_LANES)));
/// Ints are as wide as the widest floating type, so that one mask type serves both.
using vint = sb_lane_int __attribute__((vector_size(SB_LANE_BYTES * SB_LANES)));
/// All bits of a lane are set where a condition holds.
using vmask = vint;

namespace sb {

template <class T, int count>
struct vector_type {
  using type __attribute__((vector_size(sizeof(T) * count))) = T;
};
template <class T, int count = lanes>
using vector_of = typename vector_type<T, count>::type;

using vint32 = int32_t __attribute__((vector_size(4 * SB_LANES)));
using voffset = int64_t __attribute__((vector_size(8 * SB_LANES)));

// Building and choosing

template <class Vector, class Lane>
SB_INLINE Vector each_lane(Lane lane) {
#if SB_LANES == 16
  return Vector{lane(0), lane(1), lane(2),  lane(3),  lane(4),  lane(5),  lane(6),  lane(7),
                lane(8), lane(9), lane(10), lane(11), lane(12), lane(13), lane(14), lane(15)};
#elif SB_LANES == 8
  return Vector{lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)};
#elif SB_LANES == 4
  return Vector{lane(0), lane(1), lane(2), lane(3)};
#else
  return Vector{lane(0), lane(1)};
#endif
}

/// GCC makes one instruction of this, and three of __builtin_convertvector.
template <class T, class Vector>
SB_INLINE vector_of<T> converted(const Vector& x) {
  return each_lane<vector_of<T>>([&](int i) { return static_cast<T>(x[i]); });
}

SB_INLINE vfloat reals(float x) {
  return each_lane<vfloat>([x](int) { return x; });
}
SB_INLINE vmask mask(bool x) { return vint{} - sb_lane_int{x}; }

/// first, first + 1, ...
SB_INLINE vint counting(int64_t first) {
  return each_lane<vint>([](sb_lane_int i) { return i; }) + static_cast<sb_lane_int>(first);
}

#if defined(SB_FLOAT_LANES)
/// Saturates, so that any bound compares with a level as it should.
SB_INLINE vint ints(int64_t x) { return vint{} + static_cast<int32_t>(max(min(x, INT32_MAX), INT32_MIN)); }
#else
SB_INLINE vint ints(int64_t x) { return vint{} + x; }
#endif

SB_INLINE vmask inside(vint index, range allowed) {
  return (index >= ints(allowed.begin)) & (index < ints(allowed.end));
}

// A comparison of floats gives a mask as narrow as they are, and a choice between floats takes one.
SB_INLINE vmask from_floats(vint32 m) { return converted<sb_lane_int>(m); }
SB_INLINE vint32 for_floats(vmask m) { return __builtin_convertvector(m, vint32); }

/// A bit for each lane where the mask is set.
SB_INLINE unsigned bits(vmask m) {
#if SB_X86_BYTES == 64 && SB_LANE_BYTES == 8
  return __builtin_ia32_cvtq2mask512((vector_of<long long>)m);
#elif SB_X86_BYTES == 64
  return __builtin_ia32_cvtd2mask512(m);
#elif SB_X86_BYTES == 32 && SB_LANE_BYTES == 8
  return __builtin_ia32_movmskpd256((vdouble)m);
#elif SB_X86_BYTES == 32
  return __builtin_ia32_movmskps256((vfloat)m);
#elif SB_X86_BYTES == 16 && SB_LANE_BYTES == 8
  return __builtin_ia32_movmskpd((vdouble)m);
#elif SB_X86_BYTES == 16
  return __builtin_ia32_movmskps((vfloat)m);
#else
  unsigned set = 0;
  for (int i = 0; i < lanes; ++i) set |= m[i] & (1U << i);
  return set;
#endif
}

SB_INLINE bool any(bool condition) { return condition; }
SB_INLINE bool any(vmask m) { return bits(m) != 0; }
SB_INLINE bool all(vmask m) { return bits(m) == (1U << lanes) - 1; }

// Arithmetic

SB_INLINE vint min(vint a, vint b) { return a < b ? a : b; }
SB_INLINE vint max(vint a, vint b) { return a > b ? a : b; }
SB_INLINE vint within(vint index, range all) { return max(min(index, ints(all.end - 1)), ints(all.begin)); }
SB_INLINE int64_t abs(int64_t x) { return max(x, -x); }
SB_INLINE vint abs(vint x) { return max(x, -x); }

template <class Real>
SB_INLINE Real fmin(Real a, Real b) {
  return a < b ? a : b;
}
template <class Real>
SB_INLINE Real fmax(Real a, Real b) {
  return a > b ? a : b;
}
SB_INLINE double fabs(double x) { return __builtin_fabs(x); }
SB_INLINE float fabs(float x) { return __builtin_fabsf(x); }
SB_INLINE vfloat fabs(vfloat x) { return (vfloat)((vint32)x & INT32_MAX); }

// Casts

template <class Number>
SB_INLINE double real(Number x) {
  return static_cast<double>(x);
}
template <class Number>
SB_INLINE float as_float(Number x) {
  return static_cast<float>(real(x));
}
template <class Number>
SB_INLINE float as_half(Number x) {
  return as_float(half(real(x)));
}

using vhalf_bits = short __attribute__((vector_size(2 * SB_LANES)));

SB_INLINE vfloat from_half_bits(vhalf_bits x) {
#if defined(__F16C__) && SB_LANES == 8
  return __builtin_ia32_vcvtph2ps256(x);
#else
  const vint32 bits = converted<int32_t>(x);
  const vint32 magnitude = bits & 0x7FFF;
  const auto normal =
      (vfloat)((magnitude << 13) + (magnitude < 0x7C00 ? vint32{} + (112 << 23) : vint32{} + (224 << 23)));
  // A subnormal lacks the leading 1 that this has given it, and has the exponent of the least normal.
  return (vfloat)((vint32)(magnitude < 0x400 ? 2 * normal - 0x1p-14F : normal) | (bits & INT32_MIN));
#endif
}

template <class Vector>
static SB_APART vhalf_bits half_bits_by_lane(const Vector& x) {
  return each_lane<vhalf_bits>([&](int i) { return static_cast<short>(half(x[i]).bits); });
}

SB_INLINE vhalf_bits half_bits(vfloat x) {
#if defined(__F16C__) && SB_LANES == 8
  return __builtin_ia32_vcvtps2ph256(x, 0);
#else
  return half_bits_by_lane(x);
#endif
}

SB_INLINE vfloat as_float(vfloat x) { return x; }
SB_INLINE vfloat as_half(vfloat x) { return from_half_bits(half_bits(x)); }

#if defined(SB_FLOAT_LANES)
SB_INLINE vfloat as_float(vint x) { return __builtin_convertvector(x, vfloat); }
#else
SB_INLINE vdouble reals(double x) {
  return each_lane<vdouble>([x](int) { return x; });
}
SB_INLINE vdouble fabs(vdouble x) { return (vdouble)((vint)x & INT64_MAX); }
SB_INLINE vdouble real(vdouble x) { return x; }
SB_INLINE vdouble real(vfloat x) { return converted<double>(x); }
SB_INLINE vdouble real(vint x) { return __builtin_convertvector(x, vdouble); }
SB_INLINE vfloat as_float(vdouble x) { return __builtin_convertvector(x, vfloat); }
SB_INLINE vfloat as_float(vint x) { return as_float(real(x)); }
/// Not by way of a float, which would round twice.
SB_INLINE vfloat as_half(vdouble x) { return from_half_bits(half_bits_by_lane(x)); }
#endif
SB_INLINE vfloat as_half(vint x) { return as_half(as_float(x)); }

}  // namespace sb
