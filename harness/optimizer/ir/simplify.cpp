#include <algorithm>

#include "optimizer/ir/arithmetic.hpp"

namespace stencilbench::ir {
namespace {

/// Keeps every int constant exact, and sums of them far from overflow.
constexpr double largest_integer = 0x1p52;

Expr folded(const Node& node) {
  std::array<double, 3> values{};
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    if (node.operands[i]->op != Op::constant) return {};
    values[i] = node.operands[i]->value;
  }
  double result = 0;
  with_arithmetic(node, [&](auto apply) { result = apply(values[0], values[1], values[2]); });
  if (is_whole(node.type) && !(std::fabs(result) <= largest_integer)) return {};
  if (node.op == Op::to_int && node.type == ValueType::integer && !fits_32_bits(result)) return {};
  return constant(node.type, result);
}

Expr canonical_sum(const Node& node) {
  const Shifted left = split_offset(node.operands[0]);
  const Shifted right = split_offset(node.operands[1]);
  const std::int64_t offset = node.op == Op::add ? left.offset + right.offset : left.offset - right.offset;
  if (std::fabs(static_cast<double>(offset)) > largest_integer) return {};
  Expr base = left.base;
  if (node.op == Op::subtract && left.base == right.base) {
    base = {};
  } else if (left.base && right.base) {
    base = Expr({.op = node.op, .type = node.type, .operands = {left.base, right.base}});
  } else if (right.base) {
    base = node.op == Op::add ? right.base : make(Op::negate, {right.base});
  }
  if (!base) return integer(offset);
  return offset == 0 ? base : Expr({.op = Op::add, .type = node.type, .operands = {base, integer(offset)}});
}

Expr negation(const Expr& condition) {
  if (condition->op == Op::logical_not) return condition[0];
  // With a NaN, "not less" is not "greater or equal".
  if (condition->operands.size() != 2 || condition[0]->type != ValueType::integer) return {};
  if (condition->op == Op::less) return make(Op::less_equal, {condition[1], condition[0]});
  if (condition->op == Op::less_equal) return make(Op::less, {condition[1], condition[0]});
  if (condition->op == Op::equal) return make(Op::not_equal, condition->operands);
  if (condition->op == Op::not_equal) return make(Op::equal, condition->operands);
  return {};
}

Expr junction(const Node& node) {
  const double decisive = node.op == Op::logical_or ? 1 : 0;
  for (const std::size_t side : {0, 1}) {
    if (is_constant(node.operands[side], decisive)) return node.operands[side];
    if (is_constant(node.operands[side], 1 - decisive)) return node.operands[1 - side];
  }
  return node.operands[0] == node.operands[1] ? node.operands[0] : Expr();
}

Expr selection(const Node& node) {
  const Expr& condition = node.operands[0];
  if (is_true(condition) || node.operands[1] == node.operands[2]) return node.operands[1];
  if (is_false(condition)) return node.operands[2];
  if (node.type != ValueType::boolean) return {};
  if (is_false(node.operands[2])) return make(Op::logical_and, {condition, node.operands[1]});
  if (is_false(node.operands[1])) return make(Op::logical_and, {make(Op::logical_not, {condition}), node.operands[2]});
  return {};
}

Expr simpler(const Node& node) {
  if (!is_arithmetic(node.op)) return {};
  if (Expr value = folded(node)) return value;
  const Op op = node.op;
  if ((op == Op::add || op == Op::subtract) && node.type == ValueType::integer) return canonical_sum(node);
  if ((op == Op::min || op == Op::max) && node.operands[0] == node.operands[1]) return node.operands[0];
  if (op == Op::logical_not) return negation(node.operands[0]);
  if (op == Op::logical_and || op == Op::logical_or) return junction(node);
  return op == Op::select ? selection(node) : Expr();
}

}  // namespace

Expr simplified(Node node) {
  Expr result = simpler(node);
  return result ? result : Expr(std::move(node));
}

}  // namespace stencilbench::ir
