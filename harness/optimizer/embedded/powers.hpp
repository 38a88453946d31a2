// x^y for vectors of doubles. The library's looks up tables lane by lane, and takes a slow path for every zero.

namespace sb {

#if SB_X86_BYTES >= 32 && defined(__FMA__) && !defined(SB_FLOAT_LANES)

/// a*b + c, rounded once.
SB_INLINE vdouble fused(vdouble a, vdouble b, vdouble c) {
#if SB_X86_BYTES == 64
  constexpr int current_rounding = 4;
  return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xFF, current_rounding);
#else
  return __builtin_ia32_vfmaddpd256(a, b, c);
#endif
}

/// The sum of term(first + i)*x^i for i below `count`, as a tree, whose branches do not wait for each other.
template <int first, int count, class Term>
SB_INLINE vdouble series(vdouble x, Term term) {
  if constexpr (count == 1) {
    constexpr double coefficient = term(first);
    return reals(coefficient);
  } else {
    constexpr int low = count > 8 ? 8 : count > 4 ? 4 : count > 2 ? 2 : 1;
    vdouble power = x;
    for (int reached = 1; reached < low; reached *= 2) power *= power;
    return fused(series<first + low, count - low>(x, term), power, series<first, low>(x, term));
  }
}

/// A number with more bits than one double has.
struct high_and_low {
  vdouble high, low;
};

/// The first part has so few bits that its product with any exponent is exact.
constexpr double ln2_high = 0x1.62e42fefa3800p-1;
constexpr double ln2_low = 0x1.ef35793c76730p-45;
/// Adding this rounds a number to a whole one, which then stands in the last bits.
constexpr double rounder = 0x1.8p52;

/// Of a positive normal number, to about 58 bits: x = 2^n*m, and log(m) = 2*atanh(s) with s = (m - 1)/(m + 1).
SB_INLINE high_and_low long_log(vdouble x) {
  constexpr int64_t bits_of_root_of_half = 0x3FE6A09E667F3BCD;
  constexpr int64_t bias = int64_t{1023} << 52;
  const auto biased = (vint)(((vector_of<uint64_t>)x + (bias - bits_of_root_of_half)) >> 52);
  const vdouble n = (vdouble)(biased + (vint)reals(rounder)) - (rounder + 1023);
  const auto m = (vdouble)((vector_of<uint64_t>)x - ((vector_of<uint64_t>)biased << 52) + bias);
  const vdouble f = m - 1;
  const vdouble inverse = 2 / (m + 1);
  const vdouble u = f * inverse;
  // u is 2s but for its rounding, which this makes up for.
  const vdouble missed = fused(-0.5 * u, f, fused(-f, inverse, f) + fused(f, inverse, -u)) * inverse;
  const vdouble square = u * u;
  const auto term = [](int i) { return 1.0 / ((2 * i + 3) << (2 * i + 2)); };
  const vdouble tail = fused(u * square, series<0, 11>(square, term), fused(n, reals(ln2_low), missed));
  const vdouble head = fused(n, reals(ln2_high), u);
  const vdouble low = (fused(n, reals(ln2_high), -head) + u) + tail;
  const vdouble high = head + low;
  return {high, (head - high) + low};
}

/// Where the result is normal.
SB_INLINE vdouble long_exp(high_and_low x) {
  const vdouble rounded = fused(x.high, reals(1 / (ln2_high + ln2_low)), reals(rounder));
  const vdouble n = rounded - rounder;
  const vdouble rest = fused(n, reals(-ln2_high), x.high) + fused(n, reals(-ln2_low), x.low);
  const auto term = [](int i) {
    double factorial = 1;
    for (int factor = 2; factor <= i; ++factor) factorial *= factor;
    return 1 / factorial;
  };
  const vdouble near_one = fused(series<1, 13>(rest, term), rest, reals(1.0));
  return (vdouble)((vector_of<uint64_t>)near_one + ((vector_of<uint64_t>)rounded << 52));
}

/// Right to 2 units in the last place. Unusual operands go to the library.
static SB_APART __attribute__((const)) inline vdouble power(vdouble x, vdouble y) {
  const high_and_low logarithm = long_log(x);
  const vdouble high = y * logarithm.high;
  const vdouble usual = long_exp({high, fused(y, logarithm.low, fused(y, logarithm.high, -high))});
  const vmask is_usual = (x >= 0x1p-1022) & (x < __builtin_inf()) & (fabs(y) <= 32) & (fabs(high) < 700);
  if (__builtin_expect(all(is_usual), 1)) return usual;
  const vmask is_known = is_usual | (((vint)x == 0) & (y > 0));
  const vdouble known = is_usual ? usual : reals(0.0);
  return all(is_known) ? known : is_known ? known : pow(x, y);
}

#endif

template <class Real>
SB_INLINE Real power(Real x, Real y) {
  return pow(x, y);
}

}  // namespace sb
