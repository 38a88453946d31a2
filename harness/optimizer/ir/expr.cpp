#include "optimizer/ir/expr.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/error.hpp"

namespace stencilbench::ir {
namespace {

ValueType result_type(Op op, const std::vector<Expr>& operands) {
  if (op == Op::to_real) return ValueType::real;
  if (op == Op::to_int) return ValueType::integer;
  return is_comparison(op) ? ValueType::boolean : operands.back()->type;
}

}  // namespace

bool is_arithmetic(Op op) {
  switch (op) {
    case Op::constant:
    case Op::scalar:
    case Op::switch_value:
    case Op::element:
    case Op::level:
    case Op::summed_level:
    case Op::neighbour:
    case Op::load: return false;
    case Op::to_real:
    case Op::to_int:
    case Op::negate:
    case Op::abs:
    case Op::sqrt:
    case Op::math:
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
    case Op::min:
    case Op::max:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal:
    case Op::logical_not:
    case Op::logical_and:
    case Op::logical_or:
    case Op::select: return true;
  }
  unreachable("an unknown operation");
}

bool is_comparison(Op op) { return op == Op::less || op == Op::less_equal || op == Op::equal || op == Op::not_equal; }

std::uint64_t field_bit(const std::string& field) { return std::uint64_t{1} << digest_of(field).low % 64; }

Expr::Expr(Node node) {
  node.depth = 1;
  node.on_element = node.op == Op::element;
  node.on_level = node.op == Op::level;
  node.on_summed_level = node.op == Op::summed_level;
  node.on_data = node.op == Op::load || node.op == Op::neighbour;
  node.field_bits = node.op == Op::load ? field_bit(node.name) : 0;
  const std::array<std::uint64_t, 6> attributes = {
      std::uint64_t(node.op),    std::uint64_t(node.type), std::bit_cast<std::uint64_t>(node.value),
      std::uint64_t(node.table), std::uint64_t(node.slot), node.lazy_operands};
  Hasher hasher;
  hasher.add(digest_of(attributes.data(), sizeof attributes)).add(node.name);
  for (const Expr& operand : node.operands) {
    hasher.add(operand->digest);
    node.depth = std::max(node.depth, operand->depth + 1);
    node.on_element |= operand->on_element;
    node.on_level |= operand->on_level;
    node.on_summed_level |= operand->on_summed_level;
    node.on_data |= operand->on_data;
    node.field_bits |= operand->field_bits;
  }
  node.digest = hasher.digest();
  node_ = std::make_shared<const Node>(std::move(node));
}

const Expr& Expr::operator[](std::size_t operand) const { return node_->operands[operand]; }

bool Expr::operator==(const Expr& other) const {
  return node_ && other.node_ ? node_->digest == other.node_->digest : node_ == other.node_;
}

bool Expr::operator<(const Expr& other) const { return node_->digest < other.node_->digest; }

Expr constant(ValueType type, double value) {
  // An int has no negative zero.
  return Expr(
      {.op = Op::constant, .type = type, .value = !is_floating(type) && value == 0 ? 0.0 : rounded_to(type, value)});
}

Expr int64(std::int64_t value) {
  const auto part = [](std::int64_t number) { return constant(ValueType::int64, static_cast<double>(number)); };
  constexpr std::int64_t word = std::int64_t{1} << 32;
  return make(Op::add, {make(Op::multiply, {part(value / word), part(word)}), part(value % word)});
}

Expr scalar(const std::string& name, ValueType type) { return Expr({.op = Op::scalar, .type = type, .name = name}); }

Expr switch_value(const std::string& name, ValueType type) {
  return Expr({.op = Op::switch_value, .type = type, .name = name});
}

Expr element() { return Expr({.op = Op::element, .type = ValueType::integer}); }

Expr level() { return Expr({.op = Op::level, .type = ValueType::integer}); }

Expr summed_level() { return Expr({.op = Op::summed_level, .type = ValueType::integer}); }

Expr neighbour(Table table, const Expr& row, int slot) {
  return Expr({.op = Op::neighbour, .type = ValueType::integer, .operands = {row}, .table = table, .slot = slot});
}

Expr load(const std::string& field, ValueType type, const Expr& at_element, int slot, const Expr& at_level,
          Place place) {
  return Expr(
      {.op = Op::load, .type = type, .operands = {at_element, at_level}, .name = field, .slot = slot, .place = place});
}

Expr math(const std::string& function, std::vector<Expr> operands) {
  const ValueType type = operands[0]->type;
  return simplified({.op = Op::math, .type = type, .operands = std::move(operands), .name = function});
}

Expr make(Op op, std::vector<Expr> operands) {
  const ValueType type = result_type(op, operands);
  return simplified({.op = op, .type = type, .operands = std::move(operands)});
}

Expr cast(ValueType type, const Expr& number) {
  return number->type == type
             ? number
             : simplified({.op = is_whole(type) ? Op::to_int : Op::to_real, .type = type, .operands = {number}});
}

Expr plus(const Expr& index, std::int64_t offset) { return make(Op::add, {index, integer(offset)}); }

Expr with_operands(const Expr& expr, std::vector<Expr> operands) {
  Node node = *expr;
  node.operands = std::move(operands);
  return simplified(std::move(node));
}

Expr labelled(const Expr& expr, const std::string& label) {
  if (expr->operands.empty() || expr->op == Op::load || !expr->label.empty()) return expr;
  Node node = *expr;
  node.label = label;
  return Expr(std::move(node));
}

Expr placed(const Expr& expr, Place place) {
  if (!is_whole(expr->type) || !is_arithmetic(expr->op) || expr->place.line != 0) return expr;
  Node node = *expr;
  node.place = place;
  return Expr(std::move(node));
}

Shifted split_offset(const Expr& expr) {
  if (expr->op == Op::constant) return {{}, static_cast<std::int64_t>(expr->value)};
  if (expr->op == Op::add && expr[1]->op == Op::constant) return {expr[0], static_cast<std::int64_t>(expr[1]->value)};
  return {expr, 0};
}

std::optional<std::int64_t> level_shift(const Expr& load) {
  const Shifted index = split_offset(load[1]);
  if (!index.base || index.base->op != Op::level) return std::nullopt;
  return index.offset;
}

bool at_own_point(const Expr& load, const Shape& shape) {
  return (!shape.elements || in_own_column(load)) && (!shape.levels || level_shift(load) == 0);
}

}  // namespace stencilbench::ir
