#include "mesh/embedded/half.hpp"

#include <cmath>

#include "testing/testing.hpp"

namespace stencilbench {
namespace {

double half_with_bits(unsigned bits) {
  sb::half value{};
  value.bits = static_cast<unsigned short>(bits);
  return value;
}

TEST(Half, HasTheValuesOfBinary16) {
  EXPECT_EQ(half_with_bits(0x3C00), 1);
  EXPECT_EQ(half_with_bits(0xC100), -2.5);
  EXPECT_EQ(half_with_bits(0x7BFF), 65504);
  EXPECT_EQ(half_with_bits(0x0001), 0x1p-24);
  EXPECT_EQ(half_with_bits(0xFC00), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(half_with_bits(0x7F81)));
  EXPECT_TRUE(std::isnan(double(sb::half(std::nan("")))));
  EXPECT_EQ(sb::half(65519.9).bits, 0x7BFF);
  EXPECT_EQ(sb::half(-65520).bits, 0xFC00);
}

TEST(Half, RoundsEveryGapToTheNearestAndTiesToEven) {
  for (unsigned bits = 0; bits < 0x7BFF; ++bits) {
    const double middle = (half_with_bits(bits) + half_with_bits(bits + 1)) / 2;
    ASSERT_EQ(sb::half(-half_with_bits(bits)).bits, bits | 0x8000U);
    ASSERT_EQ(sb::half(std::nextafter(middle, 0)).bits, bits);
    ASSERT_EQ(sb::half(middle).bits, bits + bits % 2);
    ASSERT_EQ(sb::half(std::nextafter(middle, 1e9)).bits, bits + 1);
  }
}

}  // namespace
}  // namespace stencilbench
