#include "optimizer/loops/value.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace stencilbench::loops {
namespace {

/// Offsets on a CPU have 64 bits, and that spreads to whatever is computed from them.
Value index_arithmetic(Kind kind, const Value& a, const Value& b) {
  Type type = a->kind == Kind::constant ? b->type : a->type;
  if (type.form != Form::pointer && (a->type.of == ValueType::int64 || b->type.of == ValueType::int64))
    type = {ValueType::int64};
  type.is_vector = a->type.is_vector || b->type.is_vector;
  return operation(kind, type, {a, b});
}

bool are_constants(const Value& a, const Value& b) { return a->kind == Kind::constant && b->kind == Kind::constant; }

}  // namespace

Value::Value(Term term) {
  const std::array<std::uint64_t, 6> attributes = {
      std::uint64_t(term.kind),           std::uint64_t(term.type.of), std::uint64_t(term.type.form),
      std::uint64_t(term.type.is_vector), term.lazy_operands,          std::bit_cast<std::uint64_t>(term.number)};
  Hasher hasher;
  hasher.add(digest_of(attributes.data(), sizeof attributes)).add(term.name);
  if (term.formula) hasher.add(term.formula->digest);
  for (const int parameter : term.parameters) hasher.add(static_cast<std::uint64_t>(parameter));
  term.width = term.name.size() + (term.kind == Kind::call ? 4 : term.kind == Kind::constant ? 3 : 0);
  for (const Value& operand : term.operands) {
    hasher.add(operand->digest);
    term.varies = std::max(term.varies, operand->varies);
    // Shared nodes can make the text exponential.
    term.width = std::min<std::size_t>(term.width + operand->width + 1, 1U << 20U);
  }
  term.digest = hasher.digest();
  term_ = std::make_shared<const Term>(std::move(term));
}

Value::Value(std::int64_t number) : Value(Term{.number = static_cast<double>(number)}) {}

const Value& Value::operator[](std::size_t operand) const { return term_->operands[operand]; }

Value formula(const ir::Expr& expr) {
  return Value(Term{.kind = Kind::formula, .type = {expr->type}, .formula = expr});
}

Value column(const std::string& field, const ir::Expr& element, int slot) {
  const ir::Expr first = ir::load(field, ValueType::real, element, slot, ir::integer(0));
  return Value(Term{.kind = Kind::column, .type = {.form = Form::pointer}, .formula = first});
}

Value symbol(std::string text, Type type, std::vector<Value> mentioned) {
  return Value(Term{.kind = Kind::symbol, .type = type, .operands = std::move(mentioned), .name = std::move(text)});
}

Value variable(std::string name, Type type, Varies varies) {
  return Value(Term{.kind = Kind::variable, .type = type, .name = std::move(name), .varies = varies});
}

Value call(std::string function, Type type, std::vector<Value> operands, std::vector<int> parameters) {
  return Value(Term{.kind = Kind::call,
                    .type = type,
                    .operands = std::move(operands),
                    .name = std::move(function),
                    .parameters = std::move(parameters)});
}

Value invoke(Type type, const Value& function, std::vector<Value> operands) {
  operands.insert(operands.begin(), function);
  return operation(Kind::invoke, type, std::move(operands));
}

Value member(const Value& object, std::string name, Type type) {
  return Value(Term{.kind = Kind::member, .type = type, .operands = {object}, .name = std::move(name)});
}

Value convert(Type type, const Value& number) { return operation(Kind::convert, type, {number}); }

Value read(const Value& pointer, const Value& index) {
  return operation(Kind::read, {pointer->type.of}, {pointer, index});
}

Value operation(Kind kind, Type type, std::vector<Value> operands) {
  return Value(Term{.kind = kind, .type = type, .operands = std::move(operands)});
}

Value range(const Value& begin, const Value& end) { return operation(Kind::range, range_type, {begin, end}); }
Value range(const ir::Range& bounds) { return range(formula(bounds.begin), formula(bounds.end)); }
Value begin_of(const Value& range) {
  return range->kind == Kind::range ? range[0] : member(range, "begin", index_type);
}
Value end_of(const Value& range) { return range->kind == Kind::range ? range[1] : member(range, "end", index_type); }

Value operator+(const Value& a, const Value& b) {
  if (are_constants(a, b)) return static_cast<std::int64_t>(a->number + b->number);
  return is_constant(a, 0) ? b : is_constant(b, 0) ? a : index_arithmetic(Kind::add, a, b);
}

Value operator-(const Value& a, const Value& b) { return index_arithmetic(Kind::subtract, a, b); }

Value operator*(const Value& a, const Value& b) {
  if (are_constants(a, b)) return static_cast<std::int64_t>(a->number * b->number);
  if (is_constant(a, 0) || is_constant(b, 1)) return a;
  return is_constant(a, 1) ? b : index_arithmetic(Kind::multiply, a, b);
}

Value operator/(const Value& a, const Value& b) { return index_arithmetic(Kind::divide, a, b); }
Value operator%(const Value& a, const Value& b) { return index_arithmetic(Kind::remainder, a, b); }
Value least(const Value& a, const Value& b) { return call("min", index_type, {a, b}); }
Value less(const Value& a, const Value& b) { return operation(Kind::less, {ValueType::boolean}, {a, b}); }

Value both(const Value& a, const Value& b) {
  return a && b ? operation(Kind::logical_and, a->type, {a, b}) : a ? a : b;
}

Value with_operands(const Value& value, std::vector<Value> operands) {
  const auto is_same = [](const Value& a, const Value& b) { return &*a == &*b; };
  if (std::equal(operands.begin(), operands.end(), value->operands.begin(), value->operands.end(), is_same))
    return value;
  Term term = *value;
  term.operands = std::move(operands);
  return Value(std::move(term));
}

Value hinted(const Value& value, std::string hint, bool wants_name) {
  if (value->operands.empty()) return value;
  Term term = *value;
  term.hint = std::move(hint);
  term.wants_name = wants_name;
  return Value(std::move(term));
}

Value pinned(const Value& value) {
  Term term = *value;
  term.varies = Varies::always;
  return Value(std::move(term));
}

bool is_shifted_index(const Value& value) {
  return value->kind == Kind::index ||
         (value->kind == Kind::add && value[0]->kind == Kind::index && value[1]->kind == Kind::constant);
}

}  // namespace stencilbench::loops
