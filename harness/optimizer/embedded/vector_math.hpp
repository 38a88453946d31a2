// The C library's functions, for scalars and vectors. With SB_LIBMVEC, vectors go to glibc's libmvec where it has the
// function, which is right to 4 units in the last place; otherwise they go lane by lane.

#define SB_BY_LANE_1(Vector, name, function)                                     \
  SB_INLINE Vector name(Vector x) {                                              \
    return each_lane<Vector>([&](int i) { return __builtin_##function(x[i]); }); \
  }
#define SB_BY_LANE_2(Vector, name, function)                                           \
  SB_INLINE Vector name(Vector x, Vector y) {                                          \
    return each_lane<Vector>([&](int i) { return __builtin_##function(x[i], y[i]); }); \
  }

#undef SB_FLOATS_ABI
#undef SB_FOR_VECTORS

// The vector function ABI names a function by its instruction set, its lanes and its operands.
#if SB_X86_BYTES == 64
#define SB_DOUBLES_ABI "_ZGVeN8"
#elif SB_X86_BYTES == 32
#define SB_DOUBLES_ABI "_ZGVdN4"
#else
#define SB_DOUBLES_ABI "_ZGVbN2"
#endif
#if SB_LANES == 16
#define SB_FLOATS_ABI "_ZGVeN16"
#elif SB_LANES == 8
#define SB_FLOATS_ABI "_ZGVdN8"
#else
#define SB_FLOATS_ABI "_ZGVbN4"
#endif
#define SB_ABI_vdouble SB_DOUBLES_ABI
#define SB_ABI_vfloat SB_FLOATS_ABI
#define SB_LIBMVEC_1(Vector, name, function) \
  __attribute__((const)) Vector name(Vector) noexcept __asm__(SB_ABI_##Vector "v_" #function);
#define SB_LIBMVEC_2(Vector, name, function) \
  __attribute__((const)) Vector name(Vector, Vector) noexcept __asm__(SB_ABI_##Vector "vv_" #function);

#if defined(SB_FLOAT_LANES)
#define SB_FOR_VECTORS(form, arity, name) form##_##arity(vfloat, name, name##f)
#elif SB_LANES == 2
// Two floats are no register.
#define SB_FOR_VECTORS(form, arity, name) form##_##arity(vdouble, name, name) SB_BY_LANE_##arity(vfloat, name, name##f)
#else
#define SB_FOR_VECTORS(form, arity, name) form##_##arity(vdouble, name, name) form##_##arity(vfloat, name, name##f)
#endif

#define SB_FOR_SCALARS_1(name)                                    \
  SB_INLINE double name(double x) { return __builtin_##name(x); } \
  SB_INLINE float name(float x) { return __builtin_##name##f(x); }
#define SB_FOR_SCALARS_2(name)                                                 \
  SB_INLINE double name(double x, double y) { return __builtin_##name(x, y); } \
  SB_INLINE float name(float x, float y) { return __builtin_##name##f(x, y); }

#define SB_PLAIN_MATH(arity, name) SB_FOR_SCALARS_##arity(name) SB_FOR_VECTORS(SB_BY_LANE, arity, name)
#if defined(SB_LIBMVEC) && SB_X86_BYTES != 0 && __GLIBC__ == 2 && __GLIBC_MINOR__ >= 22
#define SB_FIRST_VECTOR_MATH(arity, name) SB_FOR_SCALARS_##arity(name) SB_FOR_VECTORS(SB_LIBMVEC, arity, name)
#else
#define SB_FIRST_VECTOR_MATH SB_PLAIN_MATH
#endif
// The functions that libmvec gained with glibc 2.35.
#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 35
#define SB_LATER_VECTOR_MATH SB_FIRST_VECTOR_MATH
#else
#define SB_LATER_VECTOR_MATH SB_PLAIN_MATH
#endif

namespace sb {

SB_FIRST_VECTOR_MATH(1, exp)
SB_FIRST_VECTOR_MATH(1, log)
SB_FIRST_VECTOR_MATH(1, sin)
SB_FIRST_VECTOR_MATH(1, cos)
SB_FIRST_VECTOR_MATH(2, pow)
SB_LATER_VECTOR_MATH(1, tanh)

// Left to themselves, compilers take a root in two halves or lane by lane.
SB_FOR_SCALARS_1(sqrt)

SB_INLINE vfloat sqrt(vfloat x) {
#if SB_X86_BYTES == 64 && SB_LANES == 16 && !defined(__clang__)
  constexpr int current_rounding = 4;
  return __builtin_ia32_sqrtps512_mask(x, x, 0xFFFF, current_rounding);
#elif SB_X86_BYTES != 0 && SB_LANES == 8 && !defined(__clang__)
  return __builtin_ia32_sqrtps256(x);
#elif SB_X86_BYTES != 0 && SB_LANES == 4 && !defined(__clang__)
  return __builtin_ia32_sqrtps(x);
#else
  return each_lane<vfloat>([&](int i) { return __builtin_sqrtf(x[i]); });
#endif
}

#if !defined(SB_FLOAT_LANES)
SB_INLINE vdouble sqrt(vdouble x) {
#if SB_X86_BYTES == 64 && !defined(__clang__)
  constexpr int current_rounding = 4;
  return __builtin_ia32_sqrtpd512_mask(x, x, 0xFF, current_rounding);
#elif SB_X86_BYTES == 32 && !defined(__clang__)
  return __builtin_ia32_sqrtpd256(x);
#else
  return each_lane<vdouble>([&](int i) { return __builtin_sqrt(x[i]); });
#endif
}
#endif

}  // namespace sb
