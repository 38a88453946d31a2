// IEEE binary16 in software, for the harness and for kernels on any host compiler.
#pragma once

namespace sb {

struct half {
  half() = default;
  /// Rounds to the nearest value, and ties to even.
  half(double value) {
    const double size = __builtin_fabs(value);
    const auto sign = static_cast<unsigned>(bits_of(value) >> 63U << 15U);
    if (!(size < 65520)) {
      bits = static_cast<unsigned short>(sign | (size >= 65520 ? 0x7C00U : 0x7E00U));
      return;
    }
    // Beside a number 2^42 times its own power of two, only the bits of a half survive an addition.
    const unsigned long long power = bits_of(size < 0x1p-14 ? 0x1p-14 : size) >> 52U;
    const unsigned long long carrier = (power + 42) << 52U;
    const unsigned long long steps = bits_of(size + double_of(carrier)) - carrier;
    bits = static_cast<unsigned short>(sign | (((power - 1009) << 10U) + steps));
  }

  operator double() const {
    const unsigned long long magnitude = bits & 0x7FFFU;
    // Subnormals are scaled as integers, since arithmetic on subnormal doubles is slow.
    const double size = magnitude < 0x400
                            ? static_cast<int>(magnitude) * 0x1p-24
                            : double_of((magnitude << 42U) + ((magnitude < 0x7C00 ? 1008ULL : 2016ULL) << 52U));
    return (bits & 0x8000U) != 0 ? -size : size;
  }

  unsigned short bits;

 private:
  static unsigned long long bits_of(double value) { return __builtin_bit_cast(unsigned long long, value); }
  static double double_of(unsigned long long pattern) { return __builtin_bit_cast(double, pattern); }
};

}  // namespace sb
