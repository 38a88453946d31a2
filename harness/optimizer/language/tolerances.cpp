#include "optimizer/language/tolerances.hpp"

#include <cmath>

namespace stencilbench {
namespace {

/// Three quarters of the significand's bits must be right. For a double that is 1.08e-12, which is rounded down.
double tolerance_of(ValueType type) {
  if (type == ValueType::single) return std::exp2(-0.75 * 24);
  return type == ValueType::half ? std::exp2(-0.75 * 11) : 1e-12;
}

}  // namespace

void derive_tolerances(Stencil& stencil) {
  std::map<std::string, double> of_steps;
  for (const ir::Map& map : stencil.program.maps) {
    double tolerance = 0;
    // Each value written is rounded to its field's type, but an input is exact whatever its type.
    for (const ir::Assignment& assignment : map.body) {
      if (map.order == ir::Order::summed || !stencil.program.is_temporary(assignment.field))
        tolerance = std::max(tolerance, tolerance_of(assignment.value->type));
    }
    for (const ir::Expr& value : ir::distinct_values(map.roots())) {
      if (value->op > ir::Op::load) tolerance = std::max(tolerance, tolerance_of(value->type));
      if (value->op == ir::Op::load && of_steps.contains(value->name))
        tolerance = std::max(tolerance, of_steps[value->name]);
    }
    for (const ir::Assignment& assignment : map.body) {
      const auto output = stencil.fields.find(assignment.field);
      if (output == stencil.fields.end()) of_steps[assignment.field] = tolerance;
      if (output != stencil.fields.end() && !output->second.has_own_tolerance) output->second.tolerance = tolerance;
    }
  }
}

}  // namespace stencilbench
