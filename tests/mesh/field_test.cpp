#include "mesh/field.hpp"

#include <cmath>

#include "testing/testing.hpp"

namespace stencilbench {
namespace {

Field poisoned_field(ValueType type, const char* shape, std::uint64_t placement = 0, std::uint64_t tag = 0) {
  Field field(type, parse_shape(shape).value(), {20, 30, 12}, 11, placement);
  field.poison(Team(), tag);
  return field;
}

TEST(Shape, ReadsWhatItPrintsAndNothingElse) {
  for (const char* text : {"", "K", "K+1", "edge", "vertex,K", "edge,E2C2V", "cell,C2E2C,K+1", "cell,-2:K+3"})
    EXPECT_EQ(to_string(parse_shape(text).value()), text);
  for (const char* text : {"K,cell", "cell,E2C", "C2E", "cell,", "cells", "K-1", "K+65", "1:K", "-65:K", "cell,K,K"})
    EXPECT_EQ(parse_shape(text), std::nullopt) << text;
}

// Stored bundles have this layout compiled in.
TEST(Layout, PadsColumnsToEightLevels) {
  const auto strides = [](const char* shape, int nlev) {
    const Layout layout(*parse_shape(shape), {20, 30, 12}, nlev);
    return std::vector{layout.element_stride, layout.slot_stride, layout.level_stride, layout.origin};
  };
  EXPECT_THAT(strides("cell,K", 80), ElementsAre(80, 0, 1, 0));
  EXPECT_THAT(strides("cell,K+1", 80), ElementsAre(88, 0, 1, 0));
  EXPECT_THAT(strides("cell,C2E,K", 11), ElementsAre(48, 16, 1, 0));
  EXPECT_THAT(strides("cell,-1:K", 11), ElementsAre(24, 0, 1, 8));
  EXPECT_THAT(strides("edge,E2C2V", 11), ElementsAre(4, 1, 0, 0));
  EXPECT_THAT(strides("edge", 11), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(strides("K", 11), ElementsAre(0, 0, 1, 0));
}

TEST(Field, IsAlignedAndSurroundedByNan) {
  for (const std::uint64_t placement : {0ULL, 1ULL, 977ULL, ~0ULL}) {
    const Field field = poisoned_field(ValueType::real, "cell,K", placement, placement);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(field.data()) % 64, 0);
    EXPECT_TRUE(std::isnan(field.get(-field.layout().element_stride - readable_margin)));
    EXPECT_TRUE(std::isnan(field.get(field.layout().size() + readable_margin - 1)));
    EXPECT_EQ(field.find_overrun("x"), std::nullopt);
  }
}

TEST(Field, FindsEveryWriteOutsideItsValuesAndNoneInside) {
  for (const ValueType type : {ValueType::real, ValueType::integer, ValueType::boolean}) {
    Field field = poisoned_field(type, "cell,C2E,-1:K", 5);
    const Layout layout = field.layout();
    for (std::int64_t offset = -40; offset < layout.size() + 40; ++offset) {
      const std::int64_t from_start = offset + layout.origin;
      const std::int64_t level = from_start % layout.column_size - layout.origin;
      const bool is_value = from_start >= 0 && from_start < layout.size() && level >= -1 && level < 11;
      field.poison(Team());
      field.set(offset, static_cast<double>(offset & 1));
      ASSERT_EQ(field.find_overrun("x").has_value(), !is_value) << name_of(type) << " at " << offset;
    }
    field.poison(Team());
    field.set(layout.offset(7, 2, -2), 0);
    EXPECT_EQ(field.find_overrun("x"), "x[cell 7, slot 2, level -2], which is outside its levels");
  }
}

TEST(Field, ACopyTakesValuesAndGuards) {
  Field original = poisoned_field(ValueType::integer, "edge", 1, 1);
  Field copy = poisoned_field(ValueType::integer, "edge", 2, 2);
  original.set(29, -7);
  copy.set(30, 0);
  copy.copy_from(original, Team());
  EXPECT_EQ(copy.get(29), -7);
  EXPECT_EQ(copy.find_overrun("copy"), std::nullopt);
}

}  // namespace
}  // namespace stencilbench
