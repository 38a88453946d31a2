#include "optimizer/language/arithmetic_lowering.hpp"

#include <cmath>
#include <limits>

#include "optimizer/ir/arithmetic.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

using ir::Expr;
using ir::Op;

// Abbreviations and reductions multiply what was written, so these limits apply after expanding them.
constexpr int deepest_expansion = 600;
constexpr std::size_t most_operations = 200000;
constexpr int largest_multiplied_power = 16;

Expr as_real(const Expr& value) { return is_whole(value->type) ? ir::make(Op::to_real, {value}) : value; }

/// An int or a constant takes any floating type without a cast, and an int becomes an int64.
Expr adapted(const Expr& value, ValueType type) {
  if (type == ValueType::int64 && value->type == ValueType::integer) return ir::cast(type, value);
  const bool adapts = is_whole(value->type) || (value->op == Op::constant && value->type == ValueType::real);
  return adapts && is_floating(type) ? ir::cast(type, value) : value;
}

/// a % b of floating values: it has the sign of b.
Expr floored_remainder(const Expr& a, const Expr& b) {
  const Expr zero = ir::constant(a->type, 0);
  const Expr cut = ir::math("fmod", {a, b});
  const Expr signs_differ = ir::make(
      Op::select, {ir::make(Op::less, {b, zero}), ir::make(Op::less, {zero, cut}), ir::make(Op::less, {cut, zero})});
  return ir::make(Op::select, {signs_differ, ir::make(Op::add, {cut, b}), cut});
}

/// a // b of floating values. floor(a/b) is one too large where the division rounds up to a whole number, as 43/0.1
/// does; the exact remainder tells.
Expr floored_quotient(const Expr& a, const Expr& b) {
  const auto number = [&](double value) { return ir::constant(a->type, value); };
  const Expr guess = ir::math("floor", {ir::make(Op::divide, {a, b})});
  const Expr nearly = ir::make(Op::divide, {ir::make(Op::subtract, {a, floored_remainder(a, b)}), b});
  const Expr is_too_large = ir::make(Op::less, {number(0.5), ir::make(Op::subtract, {guess, nearly})});
  return ir::make(Op::select, {is_too_large, ir::make(Op::subtract, {guess, number(1)}), guess});
}

bool is_comparison(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::operation && syntax.text.find_first_of("<>=") != std::string::npos;
}

}  // namespace

Expr converted(const Expr& value, ValueType type) {
  if (value->type == type) return value;
  if (value->type == ValueType::boolean)
    return ir::make(Op::select, {value, ir::constant(type, 1), ir::constant(type, 0)});
  if (type == ValueType::boolean) return ir::make(Op::not_equal, {value, ir::constant(value->type, 0)});
  return ir::cast(type, value);
}

void ArithmeticLowering::spend(std::size_t operations, ir::Place place) {
  work_ += operations;
  if (work_ > most_operations)
    source_.fail_at(place, "the formulas expand to more than the limit of {} operations", most_operations);
}

Expr ArithmeticLowering::lower(const Syntax& syntax) {
  spend(1, syntax.place);
  Expr value;
  if (++nesting_ <= deepest_expansion) {
    if (syntax.kind == Syntax::Kind::number) {
      value = lower_number(syntax);
    } else if (syntax.kind == Syntax::Kind::operation) {
      value = lower_operation(syntax);
    } else if (syntax.kind == Syntax::Kind::call) {
      value = lower_call(syntax);
    } else {
      value = syntax.text == "true" || syntax.text == "false" ? ir::boolean(syntax.text == "true")
                                                              : lower_reference(syntax);
    }
  }
  if (!value || value->depth > deepest_expansion) {
    source_.fail_at(syntax.place, "expands deeper than the limit of {}; split this into steps", deepest_expansion);
  }
  --nesting_;
  return ir::placed(value, syntax.place);
}

Expr ArithmeticLowering::lower_as(const Syntax& syntax, ValueType type, std::string_view what) {
  const Expr value = lower(syntax);
  Expr result = adapted(value, type);
  if (result->type != type)
    source_.fail_at(syntax.place, "{} must be {}, but this is {}{}", what, name_of(type), name_of(value->type),
                    (is_floating(type) && is_floating(value->type)) || (is_whole(type) && is_whole(value->type))
                        ? fmt::format("; cast it with {}(...)", name_of(type))
                        : "");
  return result;
}

Expr ArithmeticLowering::number_of(const Syntax& syntax, std::string_view user) {
  Expr value = lower(syntax);
  if (value->type == ValueType::boolean) {
    source_.fail_at(syntax.place, "'{}' needs a number, but this is bool; write '1 if ... else 0' to count it", user);
  }
  return value;
}

void ArithmeticLowering::unify(Expr& left, Expr& right, ir::Place place) const {
  left = adapted(left, right->type);
  right = adapted(right, left->type);
  if (left->type != right->type && is_floating(left->type) && is_floating(right->type)) {
    source_.fail_at(place, "this mixes {0} and {1}; cast one side, as in {0}(...)", name_of(left->type),
                    name_of(right->type));
  }
}

Expr ArithmeticLowering::combine(Op op, Expr left, Expr right, ir::Place place) const {
  unify(left, right, place);
  if (op == Op::divide) return ir::make(op, {as_real(left), as_real(right)});
  return ir::make(op, {std::move(left), std::move(right)});
}

Expr ArithmeticLowering::lower_number(const Syntax& syntax) const {
  if (syntax.text.find_first_not_of("0123456789") == std::string::npos) {
    const auto whole = parse_integer(syntax.text);
    if (whole && *whole <= std::numeric_limits<std::int32_t>::max()) return ir::integer(*whole);
    if (whole) return ir::int64(*whole);
    source_.fail_at(syntax.place, "{} is too large for an int64; write {}.0 for a double", syntax.text, syntax.text);
  }
  const auto value = parse_real(syntax.text);
  if (!value) source_.fail_at(syntax.place, "'{}' is not a number that a double can hold", syntax.text);
  return ir::real(*value);
}

Expr ArithmeticLowering::lower_operation(const Syntax& syntax) {
  const std::string& symbol = syntax.text;
  const std::vector<Syntax>& operands = syntax.children;
  const auto condition = [&](std::size_t i) { return lower_as(operands[i], ValueType::boolean, "a condition"); };
  if (symbol == "()") return lower(operands[0]);
  if (symbol == "^") return lower_power(syntax);
  if (symbol == "//" || symbol == "%") return lower_floored_division(syntax);
  if (is_comparison(syntax)) return lower_comparison(syntax);
  if (symbol == "not") return ir::make(Op::logical_not, {condition(0)});
  if (symbol == "and" || symbol == "or")
    return ir::make(symbol == "and" ? Op::logical_and : Op::logical_or, {condition(0), condition(1)});
  if (symbol == "if") {
    std::vector<Expr> parts = {condition(0), lower(operands[1]), lower(operands[2])};
    unify(parts[1], parts[2], syntax.place);
    if (parts[1]->type != parts[2]->type)
      source_.fail_at(syntax.place, "one side of this 'if' is bool and the other a number");
    return ir::make(Op::select, parts);
  }
  Expr first = number_of(operands[0], symbol);
  if (operands.size() == 1) return symbol == "-" ? ir::make(Op::negate, {first}) : first;
  const Op op = symbol == "+" ? Op::add : symbol == "-" ? Op::subtract : symbol == "*" ? Op::multiply : Op::divide;
  return combine(op, first, number_of(operands[1], symbol), syntax.place);
}

Expr ArithmeticLowering::lower_comparison(const Syntax& syntax) {
  const std::string& symbol = syntax.text;
  const bool chained = is_comparison(syntax.children[0]);
  const Expr earlier = chained ? lower(syntax.children[0]) : ir::boolean(true);
  const Syntax& left_syntax = chained ? syntax.children[0].children[1] : syntax.children[0];
  const bool ordered = symbol != "==" && symbol != "!=";
  Expr left = ordered ? number_of(left_syntax, symbol) : lower(left_syntax);
  Expr right = left->type == ValueType::boolean
                   ? lower_as(syntax.children[1], ValueType::boolean, "what a bool is compared with")
                   : number_of(syntax.children[1], symbol);
  if (symbol[0] == '>') std::swap(left, right);
  const Op op = !ordered             ? (symbol == "==" ? Op::equal : Op::not_equal)
                : symbol.size() == 1 ? Op::less
                                     : Op::less_equal;
  return ir::make(Op::logical_and, {earlier, combine(op, left, right, syntax.place)});
}

Expr ArithmeticLowering::lower_floored_division(const Syntax& syntax) {
  Expr a = number_of(syntax.children[0], syntax.text);
  Expr b = number_of(syntax.children[1], syntax.text);
  unify(a, b, syntax.place);
  if (is_floating(a->type)) return syntax.text == "%" ? floored_remainder(a, b) : floored_quotient(a, b);
  Expr quotient = ir::placed(ir::make(Op::divide, {a, b}), syntax.place);
  return syntax.text == "%" ? ir::make(Op::subtract, {a, ir::make(Op::multiply, {quotient, b})}) : quotient;
}

Expr ArithmeticLowering::lower_power(const Syntax& syntax) {
  const Expr base = number_of(syntax.children[0], "^");
  const Expr exponent = number_of(syntax.children[1], "^");
  const double count = std::fabs(exponent->value);
  if (exponent->op != Op::constant || exponent->type != ValueType::integer || count == 0 ||
      count > largest_multiplied_power) {
    Expr left = base;
    Expr right = exponent;
    unify(left, right, syntax.place);
    return ir::math("pow", {as_real(left), as_real(right)});
  }
  Expr product = base;
  for (int factors = 1; factors < count; ++factors)
    product = ir::placed(combine(Op::multiply, product, base, syntax.place), syntax.place);
  return exponent->value > 0 ? product : combine(Op::divide, ir::real(1), product, syntax.place);
}

void ArithmeticLowering::expect_arguments(const Syntax& call, std::size_t count) const {
  if (call.children.size() != count)
    source_.fail_at(call.place, "'{}' takes {}", call.text, counted(count, "argument"));
}

Expr ArithmeticLowering::lower_call(const Syntax& syntax) {
  const std::string& name = syntax.text;
  if (name == "min" || name == "max") return lower_extremum(syntax);
  if (name == "abs" || name == "sqrt") return lower_function(syntax, 1);
  const ir::MathFunction* function = ir::find_math_function(name);
  // A file may call a type after a function, but for the commonest.
  const bool is_own_type = declared_.types.contains(name) && (function == nullptr || !function->is_common);
  if (const auto type = is_own_type ? declared_.types.at(name) : find_value_type(name)) {
    expect_arguments(syntax, 1);
    return converted(lower(syntax.children[0]), *type);
  }
  if (function != nullptr) return lower_function(syntax, function->arity);
  if (name == "isnan" || name == "isinf" || name == "isfinite") return lower_test_of_number(syntax);
  return name == "first_level" || name == "end_level" ? lower_level_of_field(syntax) : lower_reference(syntax);
}

Expr ArithmeticLowering::lower_function(const Syntax& syntax, std::size_t arity) {
  const std::string& name = syntax.text;
  expect_arguments(syntax, arity);
  Expr value = number_of(syntax.children[0], name);
  if (name == "abs") return ir::make(Op::abs, {value});
  if (name == "sqrt") return ir::make(Op::sqrt, {as_real(value)});
  if (arity == 1) return ir::math(name, {as_real(value)});
  Expr second = number_of(syntax.children[1], name);
  unify(value, second, syntax.place);
  return ir::math(name, {as_real(value), as_real(second)});
}

Expr ArithmeticLowering::lower_extremum(const Syntax& syntax) {
  const std::string& name = syntax.text;
  if (syntax.children.size() < 2) source_.fail_at(syntax.place, "'{}' takes at least 2 arguments", name);
  Expr value = number_of(syntax.children[0], name);
  for (std::size_t i = 1; i < syntax.children.size() && value->depth <= deepest_expansion; ++i) {
    value = combine(name == "min" ? Op::min : Op::max, value, number_of(syntax.children[i], name), syntax.place);
  }
  return value;
}

Expr ArithmeticLowering::lower_test_of_number(const Syntax& syntax) {
  expect_arguments(syntax, 1);
  const Expr value = as_real(number_of(syntax.children[0], syntax.text));
  if (syntax.text == "isnan") return ir::make(Op::not_equal, {value, value});
  return ir::make(syntax.text == "isinf" ? Op::equal : Op::less,
                  {ir::make(Op::abs, {value}), ir::constant(value->type, std::numeric_limits<double>::infinity())});
}

Expr ArithmeticLowering::lower_level_of_field(const Syntax& syntax) const {
  expect_arguments(syntax, 1);
  const Syntax& name = syntax.children[0];
  const Argument* field = name.kind == Syntax::Kind::name ? declared_.program.find(name.text) : nullptr;
  if (field == nullptr || !field->is_field() || !field->shape.levels)
    source_.fail_at(name.place, "'{}' takes the name of a field with levels that is declared above", syntax.text);
  const ir::Range levels = declared_.program.levels_with_values(*field);
  return syntax.text == "first_level" ? levels.begin : levels.end;
}

void ArithmeticLowering::unknown_function(const Syntax& call, std::vector<std::string> further_names) const {
  further_names.insert(further_names.end(), {"abs", "sqrt", "min", "max", "double", "float", "half", "int", "int64",
                                             "bool", "isnan", "isinf", "isfinite", "first_level", "end_level"});
  for (const ir::MathFunction& function : ir::math_functions) further_names.emplace_back(function.name);
  source_.fail_at(call.place, "unknown function '{}'.{}", call.text, suggestion(call.text, further_names));
}

}  // namespace stencilbench::inline optimizer
