#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

void add_factors(const Expr& value, ir::MatrixProduct& product, bool& separates) {
  const bool mixed = value->on_level && value->on_element;
  if (mixed && value->op == Op::multiply) {
    for (const Expr& factor : value->operands) add_factors(factor, product, separates);
    return;
  }
  separates &= !mixed;
  Expr& side = value->on_element ? product.column : product.matrix;
  side = side ? ir::make(Op::multiply, {side, value}) : value;
}

/// The term as a factor of (k, m) times a factor of (element, m), if it is one.
std::optional<ir::MatrixProduct> as_product(const Expr& term) {
  ir::MatrixProduct product;
  bool separates = true;
  add_factors(term, product, separates);
  if (!separates || !product.column || !product.matrix || !product.matrix->on_level) return std::nullopt;
  return product;
}

/// The value before a cast that changed nothing but its type.
Expr unwidened(const Expr& value) {
  const bool widens =
      value->op == Op::to_real && is_floating(value[0]->type) && size_of(value[0]->type) < size_of(value->type);
  return widens ? value[0] : value;
}

/// Returns why the GPU has no instruction for the product, or "".
std::string choose_instruction(ir::MatrixProduct& product, ir::WarpProduct& warp, ValueType sum,
                               const GpuModel& model) {
  const Expr matrix = unwidened(product.matrix);
  const Expr column = unwidened(product.column);
  const ValueType operands = matrix->type == column->type ? matrix->type : sum;
  if (const MatrixInstruction* narrow = find_matrix_instruction(model, operands, sum);
      narrow != nullptr && operands != sum) {
    product = {matrix, column};
    warp.instruction = narrow;
  } else {
    warp.instruction = find_matrix_instruction(model, sum, sum);
  }
  if (warp.instruction == nullptr) {
    return fmt::format("no matrix instruction that we know of on {} sums {} operands in {}", model.architecture,
                       name_of(operands), name_of(sum));
  }
  const MatrixInstruction& instruction = *warp.instruction;
  const std::array<std::array<int, 2>, 3> tiles = {{{instruction.rows, instruction.depth},
                                                    {instruction.depth, instruction.columns},
                                                    {instruction.rows, instruction.columns}}};
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    warp.buffers.push_back({instruction.fragments[i].type, tiles[i]});
    // Each is filled or cleared, and then the instruction takes it. The sums are also read out.
    warp.regions.insert(warp.regions.end(), i == 2 ? 3 : 2, {i, tiles[i]});
  }
  return "";
}

/// Whether the map after the sum can take each value straight from the warp that holds it.
bool can_follow_in_registers(const Program& program, std::size_t index) {
  const ir::Map& sum = program.maps[index];
  const std::string& step = sum.body[0].field;
  if (readers_of(program, step) != std::vector{index + 1}) return false;
  const ir::Map& next = program.maps[index + 1];
  const std::vector<Expr> loads = next.loads();
  const std::set<std::string> summed = sum.fields_read();
  return next.order == ir::Order::parallel && program.has_levels(next) && program.has_elements(next) &&
         next.call == sum.call && next.kind == sum.kind && next.elements == sum.elements && next.levels == sum.levels &&
         std::none_of(summed.begin(), summed.end(), [&](const std::string& field) { return next.writes(field); }) &&
         std::all_of(loads.begin(), loads.end(), [&](const Expr& read) {
           return read->name != step || ir::at_own_point(read, program.argument(step).shape);
         });
}

}  // namespace

Program tensorize(Program program, const OptimizerOptions& options) {
  for (std::size_t index = 0; index < program.maps.size(); ++index) {
    ir::Map& map = program.maps[index];
    if (map.order != ir::Order::summed || map.combination != Op::add) continue;
    const ir::Assignment& step = map.body[0];
    std::optional<ir::MatrixProduct> product = as_product(step.value);
    ir::WarpProduct warp;
    const std::string obstacle = !product ? "its term is not a factor of the level times a factor of the element"
                                 : options.gpu
                                     ? choose_instruction(*product, warp, step.value->type, options.gpu->model)
                                     : "";
    if (!obstacle.empty()) {
      program.note(fmt::format("{} stays an ordinary sum: {}", step.field, obstacle));
      continue;
    }
    map.product = product;
    if (!options.gpu) {
      product->packed = unused_name(program, step.field + "_matrix");
      const ValueType summed = is_narrow(step.value->type) ? ValueType::single : ValueType::real;
      program.arguments.push_back(
          {product->packed, Role::temporary, summed, {.levels = LevelExtent{0, 1}, .is_matrix = true}});
      map.product = product;
      program.note(fmt::format("{} is a matrix product, computed in blocks of vector registers", step.field));
      continue;
    }
    program.warp_products[step.field] = warp;
    program.note(fmt::format("{} is a matrix product, tiled onto {}", step.field, warp.instruction->name));
    if (options.fusion == Fusion::off || !can_follow_in_registers(program, index)) continue;
    program.maps[index + 1].joins_previous = true;
    program.tile_local.insert(step.field);
    program.note(fmt::format("{} follows in the same kernel, and takes {} from registers",
                             program.maps[index + 1].name(), step.field));
  }
  return program;
}

}  // namespace stencilbench::passes
