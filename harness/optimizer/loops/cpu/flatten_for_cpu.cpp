#include <cstdlib>
#include <tuple>

#include "mesh/layout.hpp"
#include "optimizer/loops/cpu/buffers.hpp"
#include "optimizer/loops/flatten.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

using ir::Expr;
using ir::Op;

/// Whether the compiler may take an int to have only 32 bits, as it is made of literals.
bool may_be_c_int(const Expr& expr) {
  const bool passes_literals_on = expr->op == Op::select || expr->op == Op::negate;
  const auto is_literal = [](const Expr& operand) {
    return operand->op == Op::constant || operand->op == Op::select || operand->op == Op::negate;
  };
  return expr->op == Op::constant || (passes_literals_on && is_literal(expr->operands.back()));
}

Expr clamped(const Expr& index, const ir::Range& allowed) {
  return ir::make(Op::max, {ir::make(Op::min, {index, plus(allowed.end, -1)}), allowed.begin});
}

class CpuFlattener : public Flattener {
 public:
  using Flattener::Flattener;

 private:
  Value wide_enough(const Expr& result, const Value& first) const override {
    const bool of_literals = result->operands.size() == 2 && may_be_c_int(result[0]) && may_be_c_int(result[1]);
    return of_literals ? convert({}, first) : first;
  }

  Value place_of(const Expr& load, bool /*is_target*/) override {
    const Shape& shape = nest_.program.argument(load->name).shape;
    if (shape.levels) {
      const Value start = column_of(load);
      return read(start, readable_level(load[1], shape));
    }
    const Value array = nest_.array(load->name);
    return read(array, offset_of_column(load));
  }

  Value column_of(const Expr& load) override {
    const Shape& shape = nest_.program.argument(load->name).shape;
    const Value array = nest_.array(load->name);
    const std::string where = neighbour_name(load[0]);
    const std::string hint = load->name + (shape.slots ? "_" + std::to_string(load->slot) : "") +
                             (where.empty() ? "_column" : "_at_" + where);
    return hinted(array + offset_of_column(load), hint, nest_.schedule.hoist);
  }

  Value offset_of_column(const Expr& load) {
    const Shape& shape = nest_.program.argument(load->name).shape;
    return has_index(shape, FieldIndex::element) ? nest_.offset(shape, position_of(load), load->slot, 0) : 0;
  }

  /// Which column of the field's memory holds the load's element.
  Value position_of(const Expr& load) {
    const ir::Program& program = nest_.program;
    if (program.argument(load->name).shape.is_matrix)
      return value_of(clamped(load[0], {ir::integer(0), program.builtin_value(builtin::nlev)}));
    if (const ir::Map* producer = ir::producer_on_demand(nest_.kernel.maps, load->name)) {
      return producer == map_ ? slot_variable() : value_of(slot_in_ring(*producer, load[0]));
    }
    return program.tile_local.contains(load->name) ? value_of(load[0]) - begin_of(tile_variable()) : existing(load[0]);
  }

  /// A small shift stays within the margin that every field has. Any other level is kept inside the column.
  Value readable_level(const Expr& level, const Shape& shape) {
    auto [base, shift] = ir::split_offset(level);
    if (level->op == Op::summed_level || (base && base->op == Op::level && std::abs(shift) <= max_level_margin))
      return value_of(level);
    const ir::Range stored = nest_.program.all_levels(shape);
    if (!level->on_level || !level->on_data) return value_of(clamped(level, stored));
    // A small constant stays outside, so that loads at k + offset and k + offset + 1 share their tests.
    if (std::abs(shift) > levels_contiguous.alignment) std::tie(base, shift) = std::pair(level, 0);
    const Value at = value_of(base);
    const Value begin = value_of(plus(stored.begin, -shift));
    return call("within", index_type, {at, range(begin, value_of(plus(stored.end, -shift)))}) + shift;
  }
};

}  // namespace

void flatten_for_cpu(Nest& nest) { CpuFlattener(nest).run(); }

}  // namespace stencilbench::loops
