#include "optimizer/codegen/gpu/gpu_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "optimizer/codegen/addressing.hpp"
#include "optimizer/ir/ranges.hpp"

namespace stencilbench::codegen {
namespace {

using ir::Expr;
using ir::Op;

/// A level, a size or a bound, give or take a little: it fits in 32 bits.
bool is_small_index(const Expr& expr) {
  const auto [base, offset] = ir::split_offset(expr);
  const auto among = [&name = base ? base->name : expr->name](const auto& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  return std::abs(offset) <= max_levels &&
         (!base || base->op == Op::level || base->op == Op::summed_level ||
          (base->op == Op::scalar && (among(builtin::sizes) || among(builtin::bounds))));
}

}  // namespace

void GpuFrame::declare(const Argument& argument, const std::string& identifier) {
  index_of(argument);
  if (argument.role == Role::scalar) {
    const std::string_view type = argument.type == ValueType::int64 ? "long long" : name_of(argument.type);
    parameters_.emplace(0, Parameter{fmt::format("const {} {}", type, identifier), argument.name});
    return;
  }
  const bool written = is_written(argument.name);
  const std::string type = stored_type(argument.type);
  parameters_.emplace(written ? 2 : 1, Parameter{fmt::format("sb::{}<{}> {}", written ? "out" : "in", type, identifier),
                                                 program().storage_of(argument.name)});
}

std::vector<GpuFrame::Parameter> GpuFrame::parameters() const {
  std::vector<Parameter> ordered;
  for (const auto& entry : parameters_) ordered.push_back(entry.second);
  return ordered;
}

std::string GpuFrame::pitch(const Shape& shape) {
  const char* count = shape.is_matrix ? builtin::nlev : builtin::count_of(*shape.elements);
  std::string& name = pitches_[count];
  if (name.empty()) {
    name = identifiers().fresh(std::string(shape.is_matrix ? "matrix" : name_of(*shape.elements)) + "_pitch");
    head().line("const int {} = sb::pitch({});", name, scalar(count));
  }
  return name;
}

std::string GpuFrame::stored_type(ValueType type) {
  return std::string(type == ValueType::boolean ? "unsigned char"
                     : type == ValueType::half  ? "sb::half"
                     : type == ValueType::int64 ? "long long"
                                                : name_of(type));
}

std::string GpuValueWriter::to_stored(ValueType type, const std::string& value) {
  return type == ValueType::half ? "sb::narrow(" + value + ")" : value;
}

std::string GpuValueWriter::from_stored(ValueType type, const std::string& stored) {
  if (type == ValueType::real) return stored;
  return fmt::format("{}({})",
                     type == ValueType::half    ? "sb::widen"
                     : type == ValueType::int64 ? "sb::wide"
                                                : name_of(type),
                     stored);
}

void GpuValueWriter::write_point(Code& code) {
  const auto results = compute(map_.body, code);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& [result, condition] = results[i];
    const std::string& field = map_.body[i].field;
    if (!frame_.program().tile_local.contains(field)) {
      code.line("{}{} = {};", condition.empty() ? "" : "if (" + condition + ") ", own_point(field),
                to_stored(map_.body[i].value->type, result));
    }
    carry_on(field, result, code);
  }
}

std::string GpuValueWriter::type_name(ValueType type, bool /*vector*/) const {
  return std::string(is_whole(type) ? "long long" : is_narrow(type) ? "float" : name_of(type));
}

std::string GpuValueWriter::constant_type(ValueType type, bool vector) const {
  return type == ValueType::integer ? "auto" : type_name(type, vector);
}

GpuValueWriter::Text GpuValueWriter::spell_leaf(const Expr& expr) {
  Text text = ExpressionWriter::spell_leaf(expr);
  if (expr->op == Op::constant && !std::isfinite(expr->value))
    text = {fmt::format("sb::with_bits({:#x}ULL)", std::bit_cast<std::uint64_t>(expr->value))};
  return is_narrow(expr->type) ? Text{"float(" + text.text + ")"} : text;
}

GpuValueWriter::Text GpuValueWriter::spell_operation(const Expr& expr) {
  const bool may_overflow = expr->type == ValueType::integer && !is_small_index(expr);
  if (may_overflow && expr->op == Op::negate) return {fmt::format("-sb::wide({})", value(expr[0])), sum};
  if (!may_overflow || (expr->op != Op::add && expr->op != Op::subtract && expr->op != Op::multiply))
    return ExpressionWriter::spell_operation(expr);
  const Precedence precedence = expr->op == Op::multiply ? product : sum;
  const char* symbol = expr->op == Op::multiply ? "*" : expr->op == Op::add ? " + " : " - ";
  const std::string left = value(expr[0]);
  return {fmt::format("sb::wide({}){}{}", left, symbol, text_of(expr[1]).within(precedence + 1)), precedence};
}

std::string GpuValueWriter::narrow_range(const ir::Range& bounds) {
  const auto narrow = [&](const Expr& bound) {
    return is_small_index(bound) ? value(bound) : "sb::bound(" + value(bound) + ")";
  };
  const std::string begin = narrow(bounds.begin);
  return fmt::format("{{{}, {}}}", begin, narrow(bounds.end));
}

std::string GpuValueWriter::offset_of(const Shape& shape, const Expr& element, int slot, const std::string& level) {
  if (!has_index(shape, FieldIndex::element)) return level;
  std::string row = level == "0" ? "" : level;
  if (row.find(' ') != std::string::npos && !row.starts_with("sb::")) row = "(" + row + ")";
  const std::string position = shape.is_matrix ? level_within(element, frame_.program().all_levels(shape))
                                               : text_of(existing(element)).within(product);
  return Addressing(elements_contiguous, shape, [&] { return frame_.pitch(shape); }).offset({position, slot, row});
}

std::string GpuValueWriter::level_within(const Expr& level, const ir::Range& column) {
  const ir::Program& program = frame_.program();
  const ir::RangeAlgebra ranges(program);
  const auto [base, shift] = ir::split_offset(level);
  std::optional<ir::Range> read;
  if (level->invariant()) {
    read = {level, plus(level, 1)};
  } else if (base->op == Op::level || base->op == Op::summed_level) {
    const ir::Range visited = base->op == Op::level ? map_.levels : program.all_levels({.levels = LevelExtent{}});
    read = {plus(visited.begin, shift), plus(visited.end, shift)};
  }
  std::string text = value(level);
  if (!read || !ranges.at_most(read->end, column.end))
    text = fmt::format("sb::min({}, {})", text, value(plus(column.end, -1)));
  if (!read || !ranges.at_most(column.begin, read->begin))
    text = fmt::format("sb::max({}, {})", text, value(column.begin));
  return is_small_index(level) ? text : "int(" + text + ")";
}

GpuValueWriter::Text GpuValueWriter::spell_load(const Expr& load) {
  const Shape& shape = frame_.program().argument(load->name).shape;
  const std::string field = frame_.field(load->name);
  const std::string level = shape.levels ? level_within(load[1], frame_.program().all_levels(shape)) : "0";
  return {from_stored(load->type, fmt::format("{}[{}]", field, offset_of(shape, load[0], load->slot, level)))};
}

GpuValueWriter::Text GpuValueWriter::spell_neighbour(const Expr& entry) {
  const std::string table = frame_.table(entry->table);
  return {fmt::format("{}[{}]", table, offset_of(table_argument(entry->table).shape, entry[0], entry->slot, "0"))};
}

std::string GpuValueWriter::own_point(const std::string& field) {
  const std::string name = frame_.field(field);
  return fmt::format("{}[{}]", name, offset_of(frame_.program().argument(field).shape, ir::element(), 0, "k"));
}

}  // namespace stencilbench::codegen
