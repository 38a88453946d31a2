#pragma once

#include <cmath>
#include <string_view>

#include "optimizer/ir/expr.hpp"
#include "support/error.hpp"

namespace stencilbench::ir {

struct MathFunction {
  std::string_view name;
  std::size_t arity;
  double (*apply)(double, double);
};

inline constexpr std::array<MathFunction, 6> math_functions = {{
    {"exp", 1, [](double x, double) { return std::exp(x); }},
    {"log", 1, [](double x, double) { return std::log(x); }},
    {"sin", 1, [](double x, double) { return std::sin(x); }},
    {"cos", 1, [](double x, double) { return std::cos(x); }},
    {"tanh", 1, [](double x, double) { return std::tanh(x); }},
    {"pow", 2, [](double x, double y) { return std::pow(x, y); }},
}};

inline const MathFunction* find_math_function(std::string_view name) {
  for (const MathFunction& function : math_functions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

/// The meaning of every operation from to_real on, before rounding to a narrow type. Calls `use` with a function of
/// three doubles that computes it, so that a caller's loop over a column is compiled once for each operation.
template <class Use>
void with_arithmetic(const Node& node, Use use) {
  using D = double;
  switch (node.op) {
    // Ints are held as doubles, but have no negative zero.
    case Op::to_real:
      return use([zero = is_floating(node.operands[0]->type) ? -0.0 : 0.0](D a, D, D) { return a + zero; });
    case Op::negate: return use([](D a, D, D) { return -a; });
    case Op::abs: return use([](D a, D, D) { return std::fabs(a); });
    case Op::sqrt: return use([](D a, D, D) { return std::sqrt(a); });
    case Op::math: return use([apply = find_math_function(node.name)->apply](D a, D b, D) { return apply(a, b); });
    case Op::add: return use([](D a, D b, D) { return a + b; });
    case Op::subtract: return use([](D a, D b, D) { return a - b; });
    case Op::multiply: return use([](D a, D b, D) { return a * b; });
    case Op::divide: return use([](D a, D b, D) { return a / b; });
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
    default: throw InternalError("not an arithmetic operation");
  }
}

}  // namespace stencilbench::ir
