#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "optimizer/ir/expr.hpp"
#include "support/error.hpp"

namespace stencilbench::ir {

struct MathFunction {
  std::string_view name;
  /// In the C library.
  std::string_view c_name;
  std::size_t arity;
  double (*apply)(double, double);
  /// The preludes of generated code define it. Any other is defined only in code that calls it.
  bool is_common = false;
};

inline constexpr std::array<MathFunction, 21> math_functions = {{
    {"exp", "exp", 1, [](double x, double) { return std::exp(x); }, true},
    {"log", "log", 1, [](double x, double) { return std::log(x); }, true},
    {"sin", "sin", 1, [](double x, double) { return std::sin(x); }, true},
    {"cos", "cos", 1, [](double x, double) { return std::cos(x); }, true},
    {"tanh", "tanh", 1, [](double x, double) { return std::tanh(x); }, true},
    {"pow", "pow", 2, [](double x, double y) { return std::pow(x, y); }, true},
    {"floor", "floor", 1, [](double x, double) { return std::floor(x); }},
    {"ceil", "ceil", 1, [](double x, double) { return std::ceil(x); }},
    {"trunc", "trunc", 1, [](double x, double) { return std::trunc(x); }},
    {"tan", "tan", 1, [](double x, double) { return std::tan(x); }},
    {"arcsin", "asin", 1, [](double x, double) { return std::asin(x); }},
    {"arccos", "acos", 1, [](double x, double) { return std::acos(x); }},
    {"arctan", "atan", 1, [](double x, double) { return std::atan(x); }},
    {"sinh", "sinh", 1, [](double x, double) { return std::sinh(x); }},
    {"cosh", "cosh", 1, [](double x, double) { return std::cosh(x); }},
    {"arcsinh", "asinh", 1, [](double x, double) { return std::asinh(x); }},
    {"arccosh", "acosh", 1, [](double x, double) { return std::acosh(x); }},
    {"arctanh", "atanh", 1, [](double x, double) { return std::atanh(x); }},
    {"cbrt", "cbrt", 1, [](double x, double) { return std::cbrt(x); }},
    {"gamma", "tgamma", 1, [](double x, double) { return std::tgamma(x); }},
    {"fmod", "fmod", 2, [](double x, double y) { return std::fmod(x, y); }},
}};

/// What a sum, a minimum or a maximum of floating values starts from.
inline double neutral_of(Op combination) {
  return combination == Op::add ? 0 : combination == Op::min ? HUGE_VAL : -HUGE_VAL;
}

/// Such a result so far, with one more term.
inline double combined(Op combination, double so_far, double term) {
  if (combination == Op::add) return so_far + term;
  return (combination == Op::min ? so_far < term : so_far > term) ? so_far : term;
}

/// False for a NaN.
inline bool fits_32_bits(double value) { return value >= -0x1p31 && value < 0x1p31; }

inline bool fits_64_bits(double value) { return value >= -0x1p63 && value < 0x1p63; }

/// Whether rounding a quotient down and cutting it towards zero give the same.
template <class Number>
bool roundings_agree(Number remainder, Number divisor) {
  return remainder == 0 || (remainder < 0) == (divisor < 0);
}

/// Op::divide of ints that are held as doubles. A NaN if it has no value.
inline double whole_quotient(double a, double b) {
  const double remainder = std::fmod(a, b);
  return roundings_agree(remainder, b) ? (a - remainder) / b + 0.0 : std::nan("");
}

inline const MathFunction* find_math_function(std::string_view name) {
  for (const MathFunction& function : math_functions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

/// The meaning of every arithmetic operation, before rounding to a narrow type. Calls `use` with a function of
/// three doubles that computes it, so that a caller's loop over a column is compiled once for each operation.
template <class Use>
void with_arithmetic(const Node& node, Use use) {
  using D = double;
  switch (node.op) {
    // Ints are held as doubles, but have no negative zero.
    case Op::to_real:
      return use([zero = is_floating(node.operands[0]->type) ? -0.0 : 0.0](D a, D, D) { return a + zero; });
    case Op::to_int: return use([](D a, D, D) { return std::trunc(a) + 0.0; });
    case Op::negate: return use([](D a, D, D) { return -a; });
    case Op::abs: return use([](D a, D, D) { return std::fabs(a); });
    case Op::sqrt: return use([](D a, D, D) { return std::sqrt(a); });
    case Op::math: return use([apply = find_math_function(node.name)->apply](D a, D b, D) { return apply(a, b); });
    case Op::add: return use([](D a, D b, D) { return a + b; });
    case Op::subtract: return use([](D a, D b, D) { return a - b; });
    case Op::multiply: return use([](D a, D b, D) { return a * b; });
    case Op::divide:
      if (is_whole(node.type)) return use([](D a, D b, D) { return whole_quotient(a, b); });
      return use([](D a, D b, D) { return a / b; });
    case Op::min: return use([](D a, D b, D) { return a < b ? a : b; });
    case Op::max: return use([](D a, D b, D) { return a > b ? a : b; });
    case Op::less: return use([](D a, D b, D) { return a < b ? 1.0 : 0.0; });
    case Op::less_equal: return use([](D a, D b, D) { return a <= b ? 1.0 : 0.0; });
    case Op::equal: return use([](D a, D b, D) { return a == b ? 1.0 : 0.0; });
    case Op::not_equal: return use([](D a, D b, D) { return a != b ? 1.0 : 0.0; });
    case Op::logical_not: return use([](D a, D, D) { return a == 0 ? 1.0 : 0.0; });
    case Op::logical_and: return use([](D a, D b, D) { return a != 0 && b != 0 ? 1.0 : 0.0; });
    case Op::logical_or: return use([](D a, D b, D) { return a != 0 || b != 0 ? 1.0 : 0.0; });
    case Op::select: return use([](D a, D b, D c) { return a != 0 ? b : c; });
    case Op::constant:
    case Op::scalar:
    case Op::switch_value:
    case Op::element:
    case Op::level:
    case Op::summed_level:
    case Op::neighbour:
    case Op::load: break;
  }
  unreachable("not an arithmetic operation");
}

/// Whether an operation computes with ints. A double cannot hold every result, so int_result() gives its meaning.
inline bool is_int_arithmetic(const Node& node) {
  return is_arithmetic(node.op) && !is_floating(node.type) && is_whole(node.operands.back()->type);
}

/// The exact result of such an operation, or nothing if it has none in 64 bits. Bools are 0 and 1.
inline std::optional<std::int64_t> int_result(Op op, std::int64_t a, std::int64_t b, std::int64_t c) {
  std::int64_t result = 0;
  const auto unless = [&](bool overflows) { return overflows ? std::nullopt : std::optional(result); };
  switch (op) {
    case Op::negate: return unless(__builtin_sub_overflow(0, a, &result));
    case Op::abs: return a < 0 ? unless(__builtin_sub_overflow(0, a, &result)) : a;
    case Op::add: return unless(__builtin_add_overflow(a, b, &result));
    case Op::subtract: return unless(__builtin_sub_overflow(a, b, &result));
    case Op::multiply: return unless(__builtin_mul_overflow(a, b, &result));
    case Op::divide:
      if (b == -1) return unless(__builtin_sub_overflow(0, a, &result));
      return b != 0 && roundings_agree(a % b, b) ? std::optional(a / b) : std::nullopt;
    case Op::to_int: return a;
    case Op::min: return a < b ? a : b;
    case Op::max: return a > b ? a : b;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::select: return a != 0 ? b : c;
    case Op::constant:
    case Op::scalar:
    case Op::switch_value:
    case Op::element:
    case Op::level:
    case Op::summed_level:
    case Op::neighbour:
    case Op::load:
    case Op::to_real:
    case Op::sqrt:
    case Op::math:
    case Op::logical_not:
    case Op::logical_and:
    case Op::logical_or: break;
  }
  unreachable("not an operation on ints");
}

}  // namespace stencilbench::ir
