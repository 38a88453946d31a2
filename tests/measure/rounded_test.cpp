#include "measure/validation/rounded.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace stencilbench {
namespace {

class WithoutCloseCalls : public RoundingContext {
  bool turns(double /*close_value*/) override { return false; }
  double usual_size(double /*own_size*/) override { return 0; }
};

// As in the divergence of a flux that is stored in floats. A grid has millions of such pairs.
TEST(Rounded, TheErrorsOfNearlyEqualValuesNeverCancelByChance) {
  const ir::Expr wide = ir::scalar("x", ValueType::real);
  const ir::Expr narrowed = ir::cast(ValueType::single, wide);
  const ir::Expr difference = ir::make(ir::Op::subtract, {wide, wide});
  WithoutCloseCalls context;
  const auto stored = [&](double value) {
    const Rounded computed{.value = value, .is_exact = false, .is_computed = true, .has_errors = true};
    Rounded result;
    compute(*narrowed, {&computed, &computed, &computed}, result, context);
    return result;
  };
  int too_tight = 0;
  for (int pair = 0; pair < 300'000; ++pair) {
    const double a = 300 + pair * 1e-3;
    const double b = a + 0.0123;
    const Rounded upper = stored(a);
    const Rounded lower = stored(b);
    Rounded result;
    compute(*difference, {&upper, &lower, &lower}, result, context);
    const double as_run = double{static_cast<float>(a)} - static_cast<float>(b);
    too_tight += std::fabs(as_run - result.value) > result.bound() ? 1 : 0;
  }
  EXPECT_EQ(too_tight, 0);
}

}  // namespace
}  // namespace stencilbench
