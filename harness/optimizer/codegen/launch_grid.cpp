#include "optimizer/codegen/launch_grid.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::codegen {
namespace {

using loops::Tiling;

/// Bools are 0 and 1 in a formula.
std::string formula_of(const ir::Expr& expr) {
  using ir::Op;
  std::vector<std::string> operands;
  for (const ir::Expr& operand : expr->operands) operands.push_back(formula_of(operand));
  const auto call = [&](const std::string& function) { return function + "(" + join(operands, ", ") + ")"; };
  switch (expr->op) {
    case Op::constant: return fmt::format("{}", expr->value);
    case Op::scalar: return expr->name;
    case Op::negate: return "subtract(0, " + operands[0] + ")";
    case Op::abs: return call("abs");
    case Op::add: return call("add");
    case Op::subtract: return call("subtract");
    case Op::multiply: return call("multiply");
    case Op::min:
    case Op::logical_and: return call("min");
    case Op::max:
    case Op::logical_or: return call("max");
    case Op::less: return call("less");
    case Op::less_equal: return call("less_equal");
    case Op::equal: return call("equal");
    case Op::not_equal: return "subtract(1, " + call("equal") + ")";
    case Op::logical_not: return "subtract(1, " + operands[0] + ")";
    case Op::select: return call("select");
    case Op::to_int: return operands[0];
    case Op::to_real:
    case Op::sqrt:
    case Op::math:
    case Op::divide:
    case Op::switch_value:
    case Op::element:
    case Op::level:
    case Op::summed_level:
    case Op::neighbour:
    case Op::load: break;
  }
  unreachable("a bound depends on more than int and bool scalars");
}

std::string tiles_of(const ir::Range& range, int size) {
  return fmt::format("ceil_div({}, {})", formula_of(ir::make(ir::Op::subtract, {range.end, range.begin})), size);
}

std::string tiles_across(const ir::Map& map, const Tiling& tiling) {
  const std::string rounds = tiles_of(map.elements, tiling.tile.elements * tiling.chiplets);
  return tiling.chiplets == 1 ? rounds : fmt::format("multiply({}, {})", rounds, tiling.chiplets);
}

std::string tiles_down(const ir::Map& map, const Tiling& tiling) {
  return tiling.cuts_levels ? tiles_of(map.levels, tiling.tile.levels) : "min(" + tiles_of(map.levels, 1) + ", 1)";
}

}  // namespace

std::array<std::string, 3> grid_formulas(const Tiling& tiling, const GpuModel& model) {
  if (!tiling.is_linear) return {tiles_across(tiling.regions[0], tiling), tiles_down(tiling.regions[0], tiling), "1"};
  std::string total;
  for (const ir::Map& map : tiling.regions) {
    const std::string tiles = fmt::format("multiply({}, {})", tiles_across(map, tiling), tiles_down(map, tiling));
    total = total.empty() ? tiles : fmt::format("add({}, {})", total, tiles);
  }
  if (tiling.persistent_blocks > 0) return {fmt::format("min({}, {})", total, tiling.persistent_blocks), "1", "1"};
  // What one dimension cannot hold goes on in the next.
  const std::int64_t row = model.most_blocks(0, tiling.block.elements);
  const std::int64_t rows = model.most_blocks(1, tiling.block.levels);
  return {fmt::format("min({}, {})", total, row), fmt::format("min(ceil_div({}, {}), {})", total, row, rows),
          fmt::format("ceil_div({}, {})", total, row * rows)};
}

}  // namespace stencilbench::codegen
