#include "optimizer/ir/float_lanes.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "optimizer/ir/arithmetic.hpp"

namespace stencilbench::ir {
namespace {

class LaneCheck {
 public:
  explicit LaneCheck(const Map& map) : map_(map) {}

  std::optional<std::string> obstacle() {
    for (const Expr& value : distinct_values(map_.roots())) {
      if (value->type == ValueType::integer && always_fits(value)) fitting_.insert(value);
      if (!is_vector(value)) continue;
      if (value->type == ValueType::real) return "computes doubles";
      if (value->type == ValueType::int64) return "computes int64s";
      if (!takes_32_bits(value)) return "computes ints that may need 64 bits";
    }
    for (const Assignment& store : map_.body) {
      if (store.value->type == ValueType::real) return "stores doubles";
      if (store.value->type == ValueType::int64) return "stores int64s";
      if (store.value->type == ValueType::integer && !fitting_.contains(store.value))
        return "stores ints that may need 64 bits";
    }
    return std::nullopt;
  }

 private:
  bool is_vector(const Expr& value) const {
    return map_.is_scan() ? value->on_element : value->on_level || value->on_summed_level;
  }

  static bool is_near_level(const Expr& value) {
    const auto [base, offset] = split_offset(value);
    return base && (base->op == Op::level || base->op == Op::summed_level) && std::abs(offset) <= max_levels;
  }

  bool all_ints_fit(const Expr& value) const {
    return std::all_of(value->operands.begin(), value->operands.end(), [&](const Expr& operand) {
      return operand->type != ValueType::integer || fitting_.contains(operand);
    });
  }

  bool always_fits(const Expr& value) const {
    if (value->op == Op::constant) return fits_32_bits(value->value);
    if (value->op == Op::select || value->op == Op::min || value->op == Op::max) return all_ints_fit(value);
    return !is_arithmetic(value->op) || value->op == Op::to_int || is_near_level(value);
  }

  /// Sums and products may wrap, since only a load takes one that does not always fit, and a valid level fits.
  bool takes_32_bits(const Expr& value) const {
    if (value->op == Op::load || all_ints_fit(value)) return true;
    // A bound saturates when it is spread over the lanes.
    if (is_comparison(value->op))
      return (is_near_level(value[0]) && !is_vector(value[1])) || (is_near_level(value[1]) && !is_vector(value[0]));
    const bool wraps = value->op == Op::add || value->op == Op::subtract || value->op == Op::multiply;
    return wraps && std::all_of(value->operands.begin(), value->operands.end(),
                                [&](const Expr& operand) { return is_vector(operand) || fitting_.contains(operand); });
  }

  const Map& map_;
  std::set<Expr> fitting_;
};

}  // namespace

bool has_narrow_columns(const Program& program) {
  return std::ranges::any_of(program.arguments,
                             [](const Argument& field) { return field.shape.levels && is_narrow(field.type); });
}

std::optional<std::string> obstacle_to_float_lanes(const Program& program, std::span<const Map> kernel) {
  for (const Map& map : kernel) {
    if (!program.has_levels(map)) continue;
    if (map.order == Order::summed && !map.product) return map.name() + " is summed in doubles";
    if (const auto obstacle = LaneCheck(map).obstacle()) return map.name() + " " + *obstacle;
  }
  return std::nullopt;
}

}  // namespace stencilbench::ir
