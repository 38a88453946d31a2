#include "measure/validation/rounded.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "optimizer/ir/arithmetic.hpp"

namespace stencilbench::inline measure {
namespace {

using ir::Op;
using Errors = Rounded::Errors;

constexpr std::size_t patterns = std::tuple_size_v<Errors>;
constexpr double unbounded = std::numeric_limits<double>::infinity();

/// The root mean square, without overflow.
double size_of_errors(const Errors& errors) {
  double sum = 0;
  for (const double error : errors) sum += std::fabs(error);
  if (sum == 0) return 0;
  if (!std::isfinite(sum)) return unbounded;
  const double scale = std::max(sum, std::numeric_limits<double>::min());
  const double inverse = 1 / scale;
  double squares = 0;
  for (const double error : errors) squares += (error * inverse) * (error * inverse);
  return scale * std::sqrt(squares / patterns);
}

void add_errors(Rounded& result, double slope, const double* errors) {
  if (slope == 0) return;
  if (result.has_errors) {
    for (std::size_t i = 0; i < patterns; ++i) result.errors[i] += slope * errors[i];
  } else {
    for (std::size_t i = 0; i < patterns; ++i) result.errors[i] = slope * errors[i];
  }
  result.has_errors = true;
}

void inherit(Rounded& result, double slope, const Rounded& operand) {
  if (operand.has_errors) add_errors(result, slope, operand.errors.data());
}

/// Equal values round alike, so the value picks the errors. They take 128 bits: if two of a grid's values ever shared
/// theirs, the difference would seem free of errors. The first pattern always rounds up, as a long sum may.
void add_own_error(Rounded& result, double size) {
  // In the root mean square, that is half a unit in the last place of a typical value.
  constexpr double steady_share = 0.4;
  constexpr double usual_size_of_byte = 73.9;
  const std::uint64_t bits = mix_bits(std::bit_cast<std::uint64_t>(result.value));
  const auto bytes = std::bit_cast<std::array<std::int8_t, patterns>>(std::array{bits, mix_bits(bits)});
  Errors errors;
  for (std::size_t i = 0; i < patterns; ++i) errors[i] = (bytes[i] + 0.5) * (1 / usual_size_of_byte);
  errors[0] = steady_share;
  add_errors(result, size, errors.data());
}

/// Hardware may flush what is smaller to zero.
double smallest_normal(ValueType type) {
  if (type == ValueType::half) return 0x1p-24;
  return type == ValueType::single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
}

void round_result(Rounded& result, ValueType type, double size) {
  result.is_computed = true;
  constexpr double fits_every_type = 6e4;
  if (!(std::fabs(result.value) < fits_every_type) && !std::isfinite(rounded_to(type, result.value)))
    return result.set(rounded_to(type, result.value));
  if (size != 0 || !result.is_exact) add_own_error(result, rounding_allowance(type) * size + smallest_normal(type));
}

bool fits(ValueType type, double value) { return type == ValueType::real || rounded_to(type, value) == value; }

bool is_exactly(const Rounded& number, double value) {
  return number.value == value && number.is_exact && !number.has_errors;
}

bool is_power_of_two(const Rounded& number) {
  constexpr unsigned sign_and_exponent = 12;
  return !number.has_errors && std::bit_cast<std::uint64_t>(number.value) << sign_and_exponent == 0;
}

/// How far rounding can move a - sign*b.
double bound_of_difference(const Rounded& a, const Rounded& b, double sign = 1) {
  if (!a.has_errors || !b.has_errors) return a.bound() + b.bound();
  Errors difference;
  for (std::size_t i = 0; i < patterns; ++i) difference[i] = a.errors[i] - sign * b.errors[i];
  return size_of_errors(difference);
}

/// Whether rounding can change which is the larger, or whether they are equal.
bool are_close(const Rounded& a, const Rounded& b) {
  if (a.value == b.value && a.is_exact && b.is_exact) return false;
  const double bound = bound_of_difference(a, b);
  return bound > 0 && std::fabs(a.value - b.value) <= bound;
}

void add(ValueType type, const Rounded& a, double sign, const Rounded& b, Rounded& result, RoundingContext& context) {
  const double term = sign * b.value;
  const double sum = a.value + term;
  result.set(sum);
  inherit(result, 1, a);
  inherit(result, sign, b);
  if (is_exactly(a, 0) || is_exactly(b, 0)) {
    const Rounded& other = is_exactly(a, 0) ? b : a;
    result.is_exact = other.is_exact;
    result.is_computed = other.is_computed;
    result.is_product = other.is_product;
    return;
  }
  result.is_exact = a.is_exact && b.is_exact
                        ? sum - a.value == term && sum - term == a.value && fits(type, sum)
                        : sum == 0 && !(a.is_product && b.is_product) && bound_of_difference(a, b, -sign) == 0;
  // In another order, or fused, terms are rounded before they cancel. But a term that is no result of rounding counts
  // only as far as it cancels by chance: code must keep the digits of a pressure minus its reference.
  const double usual = context.usual_size(std::fabs(sum));
  const auto share = [&](const Rounded& operand) {
    if (operand.is_computed && !operand.is_exact) return std::fabs(operand.value);
    return sum == 0 ? 0 : std::min(std::fabs(operand.value), usual);
  };
  round_result(result, type, std::max({std::fabs(sum), share(a), share(b)}));
}

void multiply(ValueType type, const Rounded& a, const Rounded& b, Rounded& result) {
  const double product = a.value * b.value;
  result.set(product);
  if (is_exactly(a, 0) || is_exactly(b, 0)) return;
  inherit(result, b.value, a);
  inherit(result, a.value, b);
  // Of two values that are all error, the slopes say nothing.
  if (a.has_errors && b.has_errors) {
    for (std::size_t i = 0; i < patterns; ++i)
      result.errors[i] = (result.has_errors ? result.errors[i] : 0) + a.errors[i] * b.errors[i];
    result.has_errors = true;
  }
  const bool has_exact_zero = (a.is_exact && a.value == 0) || (b.is_exact && b.value == 0);
  const bool is_normal = std::fabs(product) >= smallest_normal(type);
  result.is_exact = has_exact_zero || (a.is_exact && b.is_exact && is_normal && fits(type, product) &&
                                       std::fma(a.value, b.value, -product) == 0);
  result.is_product = true;
  const bool only_scales = is_normal && (is_power_of_two(a) || is_power_of_two(b)) && std::fabs(product) < 0x1p15;
  result.is_computed = a.is_computed || b.is_computed;
  if (!only_scales) round_result(result, type, std::fabs(product));
}

void divide(ValueType type, const Rounded& a, const Rounded& b, Rounded& result) {
  const double quotient = a.value / b.value;
  const double divisor_bound = b.bound();
  if (divisor_bound >= std::fabs(b.value) && divisor_bound > 0 && !(b.is_exact && b.value == 0) &&
      !std::isnan(a.value) && !is_exactly(a, 0)) {
    result.set(std::isfinite(quotient) ? quotient : 0);
    result.is_exact = false;
    return add_own_error(result, unbounded);
  }
  result.set(quotient);
  if (is_exactly(a, 0)) return;
  const double least_divisor = std::copysign(std::fabs(b.value) - divisor_bound, b.value);
  inherit(result, 1 / least_divisor, a);
  inherit(result, -quotient / least_divisor, b);
  // Code may multiply by a reciprocal, but not where whole numbers divide.
  const auto is_whole = [](double value) { return value == std::trunc(value); };
  result.is_exact = a.is_exact && b.is_exact &&
                    (a.value == 0 || is_power_of_two(b) || (is_whole(a.value) && is_whole(b.value))) &&
                    fits(type, quotient) && std::fma(quotient, b.value, -a.value) == 0;
  round_result(result, type, std::fabs(quotient));
}

void choose(bool takes_least, const Rounded& a, const Rounded& b, Rounded& result) {
  if (a.is_unknown() || b.is_unknown()) return result.set(a.value + b.value);
  result = (takes_least ? a.value < b.value : a.value > b.value) ? a : b;
  result.is_product = false;
  if (!are_close(a, b)) return;
  result.is_exact = false;
  add_own_error(result, bound_of_difference(a, b));
}

void compare(const ir::Node& node, const Rounded& a, const Rounded& b, Rounded& result, RoundingContext& context) {
  ir::with_arithmetic(node, [&](auto apply) { result.set(apply(a.value, b.value, 0)); });
  if (a.is_unknown() || b.is_unknown()) return result.set(a.value + b.value);
  if (are_close(a, b) && context.turns(a.value - b.value)) result.set(1 - result.value);
}

/// A function that is constant between whole numbers.
template <class Function>
void step(Function function, const Rounded& x, Rounded& result, RoundingContext& context) {
  result.set(function(x.value));
  const double bound = x.is_exact && result.value == x.value ? 0 : x.bound();
  const double below = function(x.value - bound);
  const double above = function(x.value + bound);
  if (!(above - below <= 1)) {
    result.is_exact = false;
    add_own_error(result, bound + 1);
  } else if (below != above && context.turns(x.value)) {
    result.set(below + above - result.value);
  }
}

/// a minus a whole number of b's, which `value` is. That number may be one more or less.
void take_remainder(ValueType type, double value, const Rounded& a, const Rounded& b, Rounded& result,
                    RoundingContext& context) {
  result.set(value);
  inherit(result, 1, a);
  inherit(result, -std::round((a.value - value) / b.value), b);
  result.is_exact = a.is_exact && b.is_exact && fits(type, value);
  const double size = std::fabs(value);
  const double gap = std::min(size, std::fabs(b.value) - size);
  // Code may also count the b's by a division, as DaCe does for `//`, and that can round to a whole number.
  constexpr double most_of_period = 0x1p-10;
  const double division_error =
      std::min(rounding_allowance(type) * std::fabs(a.value), most_of_period * std::fabs(b.value));
  if (!(result.is_exact && gap == 0) && gap <= result.bound() + division_error && context.turns(a.value)) {
    const double period = std::copysign(b.value, value != 0 ? value : a.value);
    result.value += size == gap ? period : -period;
    result.is_exact = false;
    add_own_error(result, division_error);
  }
  round_result(result, type, std::fabs(result.value));
}

/// The steeper of the two chords from x to the ends of its errors, so that no function needs a derivative.
template <class Function>
double steepest_slope(Function function, double x, double bound) {
  // A shorter chord would be lost in the function's own rounding.
  const double reach = std::max(bound, 0x1p-30 * std::fabs(x));
  if (std::fabs(x) <= reach && std::isinf(function(0.0))) return unbounded;
  const double value = function(x);
  const double up = (function(x + reach) - value) / reach;
  const double down = (value - function(x - reach)) / reach;
  if (std::isnan(up) && std::isnan(down)) return unbounded;
  return std::isnan(up) || std::fabs(down) > std::fabs(up) ? down : up;
}

template <class Function>
void apply_smooth(const ir::Node& node, Function function, const Rounded& a, const Rounded& b, Rounded& result) {
  const double bound = a.bound();
  double x = a.value;
  // Rounding may bring a value back that has only just left the function's domain.
  if (std::isnan(function(x, b.value))) x += std::isnan(function(x + bound, b.value)) ? -bound : bound;
  result.set(function(x, b.value));
  if (!std::isfinite(result.value) && (a.is_exact || std::isnan(result.value) || x != 0)) return;
  if (bound > 0) {
    const auto of_first = [&](double at) { return function(at, b.value); };
    double slope = steepest_slope(of_first, x, x == a.value ? bound : 2 * bound);
    // Chords say nothing of what lies between their ends.
    if ((node.name == "sin" || node.name == "cos") && bound > 1) slope = 2 / bound;
    if (node.name == "tan" && (bound > 1 || of_first(x - bound) > of_first(x + bound))) slope = unbounded;
    if (std::isinf(result.value)) result.set(0);
    inherit(result, slope, a);
  }
  if (b.has_errors && b.bound() > 0 && x > 0)
    inherit(result, steepest_slope([&](double at) { return function(x, at); }, b.value, b.bound()), b);
  result.is_exact = a.is_exact && b.is_exact && (result.value == 0 || result.value == 1) && (x == 0 || x == 1);
  // Vector libraries are right to four units in the last place.
  constexpr double operations_in_library_call = 2;
  round_result(result, node.type, std::fabs(result.value) * (node.op == Op::math ? operations_in_library_call : 1));
}

void apply_function(const ir::Node& node, const Rounded& a, const Rounded& b, Rounded& result,
                    RoundingContext& context) {
  const auto function =
      node.op == Op::sqrt ? +[](double x, double) { return std::sqrt(x); } : ir::find_math_function(node.name)->apply;
  if (std::isnan(a.value) || std::isnan(b.value)) return result.set(a.value + b.value);
  if (node.name == "floor" || node.name == "ceil" || node.name == "trunc")
    return step([&](double x) { return function(x, 0); }, a, result, context);
  if (node.name == "fmod") return take_remainder(node.type, function(a.value, b.value), a, b, result, context);
  apply_smooth(node, function, a, b, result);
}

void convert(const ir::Node& node, const Rounded& number, Rounded& result) {
  result = number;
  const ValueType from = node.operands[0]->type;
  if (is_floating(from) && size_of(from) < size_of(node.type)) return;
  if (number.has_errors) {
    result.is_exact = number.is_exact && fits(node.type, number.value);
    return round_result(result, node.type, std::fabs(number.value));
  }
  // An exact value has one rounding, and the formulas ask for it.
  const double narrow = rounded_to(node.type, number.value);
  node.invariant() ? set_narrowed(result, narrow, number.value) : result.set(narrow);
}

void compute_ints(const ir::Node& node, const Rounded& a, const Rounded& b, const Rounded& c, Rounded& result) {
  const std::optional<std::int64_t> whole = ir::int_result(node.op, a.whole, b.whole, c.whole);
  // An int whose value rounding leaves open decides nothing.
  const bool is_known = whole && !std::isnan(a.value + b.value) && !a.has_errors && !b.has_errors;
  result.set(is_known ? static_cast<double>(*whole) : std::numeric_limits<double>::quiet_NaN());
  result.whole = whole.value_or(0);
}

void operate(const ir::Node& node, const std::array<const Rounded*, 3>& operands, Rounded& result,
             RoundingContext& context) {
  const Rounded& a = *operands[0];
  const Rounded& b = *operands[1];
  if (!is_floating(node.type) && ir::is_int_arithmetic(node)) return compute_ints(node, a, b, *operands[2], result);
  switch (node.op) {
    case Op::add: return add(node.type, a, 1, b, result, context);
    case Op::subtract: return add(node.type, a, -1, b, result, context);
    case Op::multiply: return multiply(node.type, a, b, result);
    case Op::divide: return divide(node.type, a, b, result);
    case Op::min:
    case Op::max: return choose(node.op == Op::min, a, b, result);
    case Op::sqrt:
    case Op::math: return apply_function(node, a, b, result, context);
    case Op::to_real: return convert(node, a, result);
    case Op::to_int: return step([](double x) { return std::trunc(x) + 0.0; }, a, result, context);
    case Op::negate:
    case Op::abs:
      result = a;
      if (node.op == Op::abs && !std::signbit(a.value)) return;
      result.value = -a.value;
      result.has_errors = false;
      return inherit(result, -1, a);
    // One side may decide, and the other then needs no value.
    case Op::logical_and: return result.set(a.value == 0 || b.value == 0 ? 0 : a.value * b.value);
    case Op::logical_or: return result.set(a.value == 1 || b.value == 1 ? 1 : a.value + b.value);
    case Op::logical_not: return result.set(1 - a.value);
    default: return compare(node, a, b, result, context);
  }
}

}  // namespace

double rounding_allowance(ValueType type) {
  // That of a double also covers the rounding of this arithmetic itself.
  return type == ValueType::half ? 0x1p-8 : type == ValueType::single ? 0x1p-21 : 0x1p-48;
}

void Rounded::set(double exact_value) {
  value = exact_value;
  whole = std::fabs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : 0;
  is_exact = true;
  is_computed = is_product = has_errors = is_nan_in_code = false;
}

double Rounded::bound() const { return has_errors ? size_of_errors(errors) : 0; }

void set_narrowed(Rounded& result, double narrow, double wide) {
  result.set(narrow);
  if (narrow == wide || !std::isfinite(narrow)) return;
  result.is_exact = false;
  add_own_error(result, 2 * std::fabs(narrow - wide));
}

void accumulate(Op op, ValueType type, Rounded& total, const Rounded& term, RoundingContext& context) {
  const Rounded so_far = total;
  op == Op::add ? add(type, so_far, 1, term, total, context) : choose(op == Op::min, so_far, term, total);
}

void compute(const ir::Node& node, const std::array<const Rounded*, 3>& operands, Rounded& result,
             RoundingContext& context) {
  const Rounded& a = *operands[0];
  const Rounded& b = *operands[1];
  if (node.op == Op::select) {
    result = std::isnan(a.value) ? a : a.value != 0 ? b : *operands[2];
    result.is_product = false;
    return;
  }
  operate(node, operands, result, context);
  result.is_nan_in_code = std::isnan(result.value) && is_floating(node.type) && !a.is_unknown() && !b.is_unknown();
}

}  // namespace stencilbench::inline measure
