// The rarer functions, for kernels that call them. It follows prelude.hpp or gpu_prelude.hpp.

namespace sb {

SB_PLAIN_MATH(1, floor)
SB_PLAIN_MATH(1, ceil)
SB_PLAIN_MATH(1, trunc)
SB_PLAIN_MATH(1, tgamma)
SB_PLAIN_MATH(2, fmod)
SB_LATER_VECTOR_MATH(1, tan)
SB_LATER_VECTOR_MATH(1, asin)
SB_LATER_VECTOR_MATH(1, acos)
SB_LATER_VECTOR_MATH(1, atan)
SB_LATER_VECTOR_MATH(1, sinh)
SB_LATER_VECTOR_MATH(1, cosh)
SB_LATER_VECTOR_MATH(1, asinh)
SB_LATER_VECTOR_MATH(1, acosh)
SB_LATER_VECTOR_MATH(1, atanh)
SB_LATER_VECTOR_MATH(1, cbrt)

// Points that are never selected may hold anything, so whole() first brings its operand into range.
constexpr double least_int = -2147483648.0;
constexpr double greatest_int = 2147483647.0;

#if defined(SB_LANES)
SB_INLINE int64_t whole(double x) { return static_cast<int32_t>(fmax(fmin(x, greatest_int), least_int)); }
SB_INLINE vint whole(vfloat x) {
  constexpr float greatest_float_that_fits = 2147483520.0F;
  const vfloat in_range = fmax(fmin(x, reals(greatest_float_that_fits)), reals(as_float(least_int)));
  return converted<sb_lane_int>(__builtin_convertvector(in_range, vint32));
}
#if !defined(SB_FLOAT_LANES)
SB_INLINE vint whole(vdouble x) {
  const vdouble in_range = fmax(fmin(x, reals(greatest_int)), reals(least_int));
  return converted<int64_t>(__builtin_convertvector(in_range, vint32));
}
#endif
#else
SB_DEVICE int whole(double x) { return static_cast<int>(fmax(fmin(x, greatest_int), least_int)); }
#endif

}  // namespace sb
