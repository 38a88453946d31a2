#include "optimizer/language/tolerances.hpp"

#include <algorithm>
#include <cmath>

namespace stencilbench::inline optimizer {
namespace {

/// Three quarters of the significand's bits must be right. For a double that is 1.08e-12, which is rounded down.
double tolerance_of(ValueType type) {
  if (type == ValueType::single) return std::exp2(-0.75 * 24);
  return type == ValueType::half ? std::exp2(-0.75 * 11) : 1e-12;
}

/// A narrow accumulator rounds again and again, so beyond this many terms the tolerance grows with their number.
constexpr int terms_within_tolerance = 128;

struct Tolerance {
  double fixed = 0;
  double per_level = 0;

  void widen(const Tolerance& other) { *this = {std::max(fixed, other.fixed), std::max(per_level, other.per_level)}; }
};

}  // namespace

void derive_tolerances(Stencil& stencil) {
  std::map<std::string, Tolerance> of_steps;
  for (const ir::Map& map : stencil.program.maps) {
    Tolerance tolerance;
    const bool is_sum = map.order == ir::Order::summed && map.combination == ir::Op::add;
    // Each value written is rounded to its field's type, but an input is exact whatever its type.
    for (const ir::Assignment& assignment : map.body) {
      const ValueType type = assignment.value->type;
      if (is_sum || !stencil.program.is_temporary(assignment.field))
        tolerance.widen(
            {tolerance_of(type), is_sum && is_narrow(type) ? tolerance_of(type) / terms_within_tolerance : 0});
    }
    for (const ir::Expr& value : ir::distinct_values(map.roots())) {
      if (ir::is_arithmetic(value->op)) tolerance.widen({tolerance_of(value->type)});
      if (value->op == ir::Op::load && of_steps.contains(value->name)) tolerance.widen(of_steps[value->name]);
    }
    for (const ir::Assignment& assignment : map.body) {
      const auto output = stencil.fields.find(assignment.field);
      if (output == stencil.fields.end()) {
        of_steps[assignment.field] = tolerance;
      } else if (!output->second.has_own_tolerance) {
        output->second.tolerance = tolerance.fixed;
        output->second.tolerance_per_level = tolerance.per_level;
      }
    }
  }
}

}  // namespace stencilbench::inline optimizer
