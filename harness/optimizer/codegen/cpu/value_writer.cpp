#include "optimizer/codegen/cpu/value_writer.hpp"

#include <cmath>

namespace stencilbench::codegen {

using ir::Expr;
using ir::Op;

std::string ValueWriter::type_name(ValueType type, bool vector) const {
  if (is_narrow(type)) return vector ? "vfloat" : "float";
  if (type == ValueType::real) return vector ? "vdouble" : "double";
  if (is_whole(type)) return vector ? "vint" : "int64_t";
  return vector ? "vmask" : "bool";
}

bool ValueWriter::is_vector(const Expr& expr) const {
  return axis_ == LaneAxis::levels ? expr->on_level : axis_ == LaneAxis::elements && expr->on_element;
}

ValueWriter::Text ValueWriter::spell_leaf(const Expr& expr) {
  if (!is_vector(expr)) {
    Text text = ExpressionWriter::spell_leaf(expr);
    if (expr->op != Op::constant || !is_narrow(expr->type)) return text;
    if (!std::isfinite(expr->value)) return {"float(" + text.text + ")"};
    const std::string digits = fmt::format("{}", static_cast<float>(expr->value));
    return {digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f"), text.precedence};
  }
  if (expr->op == Op::level) return {"sb::counting(k)"};
  // The lanes past the end repeat the last element, so they store what it stores.
  return {fmt::format("sb::min(sb::counting({}), sb::ints(part.end - 1))", frame_.element(map_.kind))};
}

std::string ValueWriter::factor(const Expr& index) {
  return is_vector(index) && spreads_ints() ? "SB_OFFSETS(" + value(index) + ")" : text_of(index).within(product);
}

ValueWriter::Text ValueWriter::spell_neighbour(const Expr& entry) {
  const std::string table = frame_.table(entry->table);
  const std::string row = factor(existing(entry[0]));
  const Addressing addressing = frame_.addressing(table_argument(entry->table).shape);
  if (!is_vector(entry)) return {fmt::format("int64_t{{{}[{}]}}", table, addressing.offset({row, entry->slot}))};
  return {fmt::format("sb::gather({} + {}, {}*{})", table, addressing.offset({"", entry->slot}), row,
                      addressing.stride(FieldIndex::element))};
}

std::string ValueWriter::position_of(const std::string& field, const Expr& element) {
  if (const ir::Map* producer = ir::producer_on_demand(frame_.maps(), field)) {
    if (producer == &map_) return "slot";
    const KernelFrame::OnDemandNames& names = frame_.names_of(*producer);
    return fmt::format("{}.slot_of({}, {})", names.cache, value(existing(element)), names.compute);
  }
  if (frame_.program().tile_local.contains(field)) return "(" + factor(element) + " - tile.begin)";
  return factor(existing(element));
}

std::string ValueWriter::column(const std::string& field, const Expr& element, int slot) {
  const Shape& shape = frame_.program().argument(field).shape;
  std::string base = frame_.field(field);
  if (!shape.elements) return base;
  std::string& known = columns_[{field, element, slot}];
  if (!known.empty()) return known;

  std::string offset = frame_.addressing(shape).offset({position_of(field, element), slot});
  if (shape.slots && !shape.levels) offset = "(" + offset + ")";
  std::string text = is_vector(element) ? offset : base + " + " + offset;
  if (!frame_.schedule().hoist || !shape.levels) return text;
  const std::string where = neighbour_name(element);
  known = frame_.identifiers().fresh(field + (shape.slots ? fmt::format("_{}", slot) : "") +
                                     (where.empty() ? "_column" : "_at_" + where));
  per_element.line("{} {} = {};", is_vector(element) ? "const sb::voffset" : "auto* const", known, text);
  return known;
}

/// A small shift stays within the margin that every field has. Any other level is kept inside the column.
Expr ValueWriter::readable_level(const Expr& load) const {
  const ir::Program& program = frame_.program();
  const Shape& shape = program.argument(load->name).shape;
  const auto shift = ir::level_shift(load);
  if (!shape.levels || load[1]->op == Op::summed_level || (shift && std::abs(*shift) <= max_level_margin))
    return load[1];
  const ir::Range levels = program.all_levels(shape);
  return ir::make(Op::max, {ir::make(Op::min, {load[1], plus(levels.end, -1)}), levels.begin});
}

/// A small constant moves the pointer, so that loads at k + offset and k + offset + 1 share their tests.
ValueWriter::Text ValueWriter::spell_level_from_data(const Expr& load) {
  auto [level, shift] = ir::split_offset(load[1]);
  if (std::abs(shift) > levels_contiguous.alignment) std::tie(level, shift) = std::pair(load[1], 0);
  const ir::Range stored = frame_.program().all_levels(frame_.program().argument(load->name).shape);
  const std::string start = column(load->name, load[0], load->slot) + (shift == 0 ? "" : fmt::format(" + {}", shift));
  const std::string at = value(level);
  return {fmt::format("sb::gather_near({}, k, {}, {})", start, at,
                      range({plus(stored.begin, -shift), plus(stored.end, -shift)}))};
}

ValueWriter::Text ValueWriter::spell_load(const Expr& load) {
  const bool has_own_type = load->type == ValueType::real || load->type == ValueType::single;
  if (has_own_type && tries_near_levels && load[1]->on_level && load[1]->on_data) return spell_level_from_data(load);
  const Expr level = readable_level(load);
  const auto shift = level == load[1] ? ir::level_shift(load) : std::nullopt;
  const std::string at = !shift        ? text_of(level).within(sum)
                         : *shift == 0 ? "k"
                                       : fmt::format("k {} {}", *shift < 0 ? '-' : '+', std::abs(*shift));
  if (transposed.contains(load->name) && ir::in_own_column(load) && ir::level_shift(load))
    return {fmt::format("sb::load({} + ({})*sb::lanes)", transposed.at(load->name), at)};
  const ir::Program& program = frame_.program();
  if (const Shape& shape = program.argument(load->name).shape; shape.is_matrix) {
    const Expr row = ir::make(
        Op::max, {ir::make(Op::min, {load[0], plus(program.builtin_value(builtin::nlev), -1)}), ir::integer(0)});
    const std::string along = shift && !is_vector(row) ? at : factor(level);
    const std::string offset = frame_.addressing(shape).offset({factor(row), 0, along});
    const std::string matrix = frame_.field(load->name);
    if (!is_vector(load)) return {fmt::format("{}({}[{}])", type_name(load->type, false), matrix, offset)};
    return {!is_vector(row) && shift ? fmt::format("sb::load({} + {})", matrix, offset)
                                     : fmt::format("sb::gather({}, {})", matrix, offset)};
  }
  const std::string start = column(load->name, load[0], load->slot);
  if (is_vector(load[0])) {
    const std::string field = frame_.field(load->name);
    return {is_vector(level) ? fmt::format("sb::gather({}, {} + {})", field, start, factor(level))
                             : fmt::format("sb::gather({} + {}, {})", field, at, start)};
  }
  if (is_vector(level))
    return {shift ? fmt::format("sb::load({} + {})", start, at) : fmt::format("sb::gather({}, {})", start, at)};
  const std::string stored =
      at == "0" ? "*(" + start + ")"
                : fmt::format("{}[{}]", start.find(' ') == std::string::npos ? start : "(" + start + ")", at);
  if (has_own_type) return {stored, at == "0" ? sum : tightest};
  return {fmt::format("{}({})", type_name(load->type, false), stored)};
}

}  // namespace stencilbench::codegen
