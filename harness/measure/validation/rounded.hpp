// Arithmetic that knows how far rounding can move each result. docs/validation.md gives the rule and its reasons.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "optimizer/ir/expr.hpp"

namespace stencilbench::inline measure {

/// The share of its result that one operation may lose: some units in the last place, as fused multiply-adds,
/// reciprocals and another order of terms cost.
double rounding_allowance(ValueType type);

/// A value before any rounding, and its errors in several patterns of rounding. Errors have signs, so those that cancel
/// in real code, as in a stable scan, cancel here too. Intervals would grow until they allowed anything.
struct Rounded {
  using Errors = std::array<double, 16>;

  double value = 0;
  /// Of an int, which a double may not hold.
  std::int64_t whole = 0;
  /// The formulas as they are written give this very value, so a tie with another such value is a tie in all code.
  bool is_exact = true;
  /// It carries the rounding of an operation, and not only that of a constant.
  bool is_computed = false;
  /// A fused multiply-add may use it unrounded.
  bool is_product = false;
  bool has_errors = false;
  /// Code has this NaN too, and may compare it or drop it. Any other stands for a read without a value.
  bool is_nan_in_code = false;
  /// Stale unless `has_errors`.
  Errors errors{};

  void set(double exact_value);
  bool is_unknown() const { return std::isnan(value) && !is_nan_in_code; }
  /// How far correct code can be from the value. Infinite at a pole.
  double bound() const;
};

/// What an operation cannot tell from its operands.
class RoundingContext {
 public:
  virtual ~RoundingContext() = default;
  /// Rounding can decide the operation either way. Whether to take the other outcome.
  virtual bool turns(double close_value) = 0;
  /// How large this sum or choice is at other elements, which tells a result that is small by chance.
  virtual double usual_size(double own_size) = 0;
};

/// A constant or scalar that was rounded to a narrow type, which correct code may have left in double.
void set_narrowed(Rounded& result, double narrow, double wide);
/// `op` is add, min or max.
void accumulate(ir::Op op, ValueType type, Rounded& total, const Rounded& term, RoundingContext& context);
/// Any arithmetic operation. `result` is none of the operands.
void compute(const ir::Node& node, const std::array<const Rounded*, 3>& operands, Rounded& result,
             RoundingContext& context);

}  // namespace stencilbench::inline measure
