#include "optimizer/codegen/expression_writer.hpp"

#include <cmath>

#include "optimizer/ir/arithmetic.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::codegen {
namespace {

using ir::Expr;
using ir::Op;

/// A longer expression gets a variable.
constexpr std::size_t longest_inline_code = 60;

std::string name_for(const Expr& expr) {
  if (!expr->label.empty()) return expr->label + "_value";
  if (expr->op == Op::neighbour) return neighbour_name(expr);
  if (expr->op == Op::max && expr[0]->op == Op::neighbour) return "row_" + neighbour_name(expr);
  if (expr->op != Op::load) return expr->type == ValueType::boolean ? "holds" : "t";
  const std::string where = neighbour_name(expr[0]);
  return expr->name + "_" + (where.empty() ? "here" : where);
}

std::string literal(const Expr& constant) {
  const double value = constant->value;
  if (constant->type == ValueType::boolean) return value != 0 ? "true" : "false";
  if (constant->type == ValueType::integer) return std::to_string(static_cast<std::int64_t>(value));
  if (constant->type == ValueType::int64) return fmt::format("sb::wide({})", static_cast<std::int64_t>(value));
  if (std::isnan(value)) return "__builtin_nan(\"\")";
  if (std::isinf(value)) return value > 0 ? "__builtin_inf()" : "-__builtin_inf()";
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

/// Whether the compiler may take an int to have only 32 bits, as it is made of literals.
bool may_be_c_int(const Expr& expr) {
  const bool passes_literals_on = expr->op == Op::select || expr->op == Op::negate;
  const auto is_literal = [](const Expr& operand) {
    return operand->op == Op::constant || operand->op == Op::select || operand->op == Op::negate;
  };
  return expr->op == Op::constant || (passes_literals_on && is_literal(expr->operands.back()));
}

}  // namespace

std::string neighbour_name(const Expr& index) {
  if (index->op == Op::max) return neighbour_name(index[0]);
  if (index->op != Op::neighbour) return index->on_element && index->op != Op::element ? "ahead" : "";
  const std::string row = neighbour_name(index[0]);
  return fmt::format("{}_{}{}{}", to_lower(info(index->table).name), index->slot, row.empty() ? "" : "_",
                     row.substr(0, 40));
}

std::vector<ExpressionWriter::Computed> ExpressionWriter::compute(const ir::Body& body, Code& code) {
  const ir::Scopes scopes(body, ir::Scopes::Branches::lazy);
  const bool vector = has_lanes();
  write_scope(scopes, 0, code);
  // Everything is in a variable before the first store, which may overwrite what another value reads.
  const auto hold = [&](const std::string& name, const Expr& expr) {
    const std::string text = text_as(expr, vector).text;
    if (text.find_first_of(" ([") == std::string::npos && !carried_.contains(expr)) return std::string(text);
    std::string variable = kernel_.identifiers().fresh(name);
    code.line("const {} {} = {};", constant_type(expr->type, vector), variable, text);
    return variable;
  };
  std::vector<Computed> results(body.size());
  for (std::size_t i = 0; i < body.size(); ++i) {
    const ir::Assignment& assignment = body[i];
    if (!ir::is_true(assignment.condition))
      results[i].condition = hold(assignment.field + "_where", assignment.condition);
    const auto branch = scopes.branch_of(i);
    results[i].value = branch ? write_branch(scopes, *branch, results[i].condition, assignment.value, vector, code)
                              : hold(assignment.field + "_new", assignment.value);
  }
  in_loop_.clear();
  return results;
}

void ExpressionWriter::write_scope(const ir::Scopes& scopes, std::size_t scope, Code& code) {
  if (on_scope) on_scope(scopes, scope, code);
  for (const Expr& node : scopes.nodes()) {
    if (scopes.scope_of(node) != scope || node->operands.empty() || is_hoisted(node)) continue;
    // A shifted level is part of its load's address.
    if (node->op == Op::add && node[0]->op == Op::level && node[1]->op == Op::constant) continue;
    const bool early = hoists_unconditional_values && scope == 0 && !node->on_level;
    Code& lines = early ? per_element : code;
    const Text text = node->lazy_operands != 0 ? write_select(scopes, node, lines) : spell(node);
    const bool named = scopes.uses_of(node) > 1 || !node->label.empty() || text.text.size() > longest_inline_code ||
                       (early && node->on_data);
    in_loop_[&*node] = named ? Text{define(node, text, lines)} : text;
  }
}

std::string ExpressionWriter::write_branch(const ir::Scopes& scopes, std::size_t scope, const std::string& test,
                                           const Expr& result, bool vector, Code& code) {
  std::string name = kernel_.identifiers().fresh("branch");
  code.line("{} {}{{}};", type_name(result->type, vector), name);
  code.open("if ({})", has_lanes() ? "sb::any(" + test + ")" : test);
  write_scope(scopes, scope, code);
  code.line("{} = {};", name, text_as(result, vector).text);
  code.close();
  return name;
}

ExpressionWriter::Text ExpressionWriter::write_select(const ir::Scopes& scopes, const Expr& select, Code& code) {
  const std::string condition = define(select[0], text_of(select[0]), code);
  const auto side = [&](std::size_t operand) {
    const auto branch = scopes.branch_of(select, operand);
    if (!branch) return text_as(select[operand], is_vector(select)).within(sum);
    const char* inverse = operand == 1 ? "" : is_vector(select[0]) ? "~" : "!";
    return write_branch(scopes, *branch, inverse + condition, select[operand], is_vector(select), code);
  };
  const std::string chosen = side(1);
  return {fmt::format("{} ? {} : {}", chooser(select, condition), chosen, side(2)), loosest};
}

std::string ExpressionWriter::chooser(const Expr& select, const std::string& condition) const {
  return is_vector(select[0]) && is_narrow(select->type) ? "sb::for_floats(" + condition + ")" : condition;
}

std::string ExpressionWriter::define(const Expr& expr, const Text& text, Code& code) {
  if (text.text.find_first_of(" ([*/-~!") == std::string::npos && !carried_.contains(expr)) return text.text;
  std::string name = kernel_.identifiers().fresh(name_for(expr));
  code.line("const {} {} = {};", constant_type(expr->type, is_vector(expr)), name, text.text);
  return name;
}

void ExpressionWriter::carry_previous_level(const ir::Map& scan, Code& code) {
  for (const Expr& read : scan.loads()) {
    if (!scan.writes(read->name) || ir::level_shift(read) != (scan.order == ir::Order::downward ? -1 : 1)) continue;
    carried_[read] = kernel_.identifiers().fresh(read->name + "_previous");
    code.line("{} {}{{}};", type_name(read->type, has_lanes()), carried_[read]);
  }
}

void ExpressionWriter::carry_on(const std::string& field, const std::string& value, Code& code) const {
  for (const auto& [read, variable] : carried_) {
    if (read->name == field) code.line("{} = {};", variable, value);
  }
}

void ExpressionWriter::stand_in_for(const std::string& field, const std::string& variable) {
  carried_[ir::load(field, kernel_.program().argument(field).type, ir::element(), 0, ir::level())] = variable;
}

ExpressionWriter::Text ExpressionWriter::text_of(const Expr& expr) {
  if (const auto known = in_loop_.find(&*expr); known != in_loop_.end()) return known->second;
  return !expr->operands.empty() && is_hoisted(expr) ? hoisted(expr) : spell(expr);
}

ExpressionWriter::Text ExpressionWriter::text_as(const Expr& expr, bool vector) {
  if (!vector || is_vector(expr)) return text_of(expr);
  const char* spread = is_floating(expr->type) ? "reals" : is_whole(expr->type) ? "ints" : "mask";
  return {fmt::format("sb::{}({})", spread, value(expr))};
}

ExpressionWriter::Text ExpressionWriter::hoisted(const Expr& expr) {
  std::map<Expr, std::string>& known = expr->on_element ? hoisted_ : kernel_.invariants;
  if (const auto found = known.find(expr); found != known.end()) return {found->second};
  ++hoisting_;
  Text text = spell(expr);
  --hoisting_;
  const bool reads =
      expr->op == Op::load || expr->op == Op::neighbour || (expr->op == Op::max && expr[0]->op == Op::neighbour);
  if (hoisting_ > 0 && !reads && expr->label.empty() && text.text.size() <= longest_inline_code) return text;
  return {known[expr] = define(expr, text, expr->on_element ? per_element : kernel_.head())};
}

ExpressionWriter::Text ExpressionWriter::spell(const Expr& expr) {
  if (expr->operands.empty()) return spell_leaf(expr);
  if (expr->op == Op::load) return carried_.contains(expr) ? Text{carried_.at(expr)} : spell_load(expr);
  if (expr->op == Op::neighbour) return spell_neighbour(expr);
  // Halves are held as floats, and rounded after each operation.
  const bool widens = expr->op == Op::to_real && expr[0]->type == ValueType::half && expr->type == ValueType::single;
  if (widens) return text_of(expr[0]);
  const Text text = spell_operation(expr);
  if (expr->type == ValueType::half && expr->op != Op::select && expr->op != Op::to_real)
    return {"sb::as_half(" + text.text + ")"};
  const bool compares_floats = ir::is_comparison(expr->op) && is_narrow(expr[0]->type) && is_vector(expr);
  return compares_floats ? Text{"sb::from_floats(" + text.text + ")"} : text;
}

ExpressionWriter::Text ExpressionWriter::spell_leaf(const Expr& expr) {
  if (expr->op == Op::level) return {"k"};
  if (expr->op == Op::summed_level) return {"m"};
  if (expr->op == Op::element) return {kernel_.element(kind_)};
  if (expr->op == Op::scalar) return {kernel_.scalar(expr->name)};
  ensure(expr->op == Op::constant, "a leaf has no spelling");
  return {literal(expr), std::signbit(expr->value) ? sum : tightest};
}

ExpressionWriter::Text ExpressionWriter::spell_operation(const Expr& expr) {
  const bool vector = is_vector(expr);
  const auto call = [&](const std::string& function) {
    std::vector<std::string> operands;
    for (const Expr& operand : expr->operands) operands.push_back(text_as(operand, vector).text);
    return Text{fmt::format("sb::{}({})", function, join(operands, ", "))};
  };
  // Numbers spread over the lanes by themselves; bools do not.
  const auto infix = [&](const char* symbol, Precedence precedence) {
    const bool spread =
        vector && (expr[0]->type == ValueType::boolean || (expr[0]->type == ValueType::integer && spreads_ints()));
    std::string left = text_as(expr[0], spread).within(precedence == loosest ? sum : precedence);
    if (expr->type == ValueType::integer && !vector && may_be_c_int(expr[0]) && may_be_c_int(expr[1]))
      left = "int64_t{" + value(expr[0]) + "}";
    return Text{left + symbol + text_as(expr[1], spread).within(precedence + 1), precedence};
  };
  const std::string real_prefix = is_floating(expr->type) ? "f" : "";
  switch (expr->op) {
    case Op::to_real: return call(is_narrow(expr->type) ? fmt::format("as_{}", name_of(expr->type)) : "real");
    case Op::to_int:
      if (is_floating(expr[0]->type)) return call(expr->type == ValueType::int64 ? "whole64" : "whole");
      return expr->type == ValueType::int64 ? call("wide") : text_of(expr[0]);
    case Op::negate: return {"-" + text_of(expr[0]).within(tightest), sum};
    case Op::abs: return call(real_prefix + "abs");
    case Op::sqrt: return call("sqrt");
    case Op::math: return call(std::string(ir::find_math_function(expr->name)->c_name));
    case Op::add: return infix(" + ", sum);
    case Op::subtract: return infix(" - ", sum);
    case Op::multiply: return infix("*", product);
    case Op::divide: return is_whole(expr->type) ? call("quotient") : infix("/", product);
    case Op::min: return call(real_prefix + "min");
    case Op::max: return call(real_prefix + "max");
    case Op::less: return infix(" < ", loosest);
    case Op::less_equal: return infix(" <= ", loosest);
    case Op::equal: return infix(" == ", loosest);
    case Op::not_equal: return infix(" != ", loosest);
    case Op::logical_not: return {(vector ? "~" : "!") + text_of(expr[0]).within(tightest)};
    case Op::logical_and: return infix(vector ? " & " : " && ", loosest);
    case Op::logical_or: return infix(vector ? " | " : " || ", loosest);
    case Op::select: return spell_select(expr);
    case Op::constant:
    case Op::scalar:
    case Op::switch_value:
    case Op::element:
    case Op::level:
    case Op::summed_level:
    case Op::neighbour:
    case Op::load: break;
  }
  unreachable("a leaf or a read is spelt as an operation");
}

ExpressionWriter::Text ExpressionWriter::spell_select(const Expr& select) {
  const std::string condition = chooser(select, text_of(select[0]).within(sum));
  const std::string chosen = text_as(select[1], is_vector(select)).within(sum);
  return {fmt::format("{} ? {} : {}", condition, chosen, text_as(select[2], is_vector(select)).within(sum)), loosest};
}

/// Element 0 stands in for a missing neighbour. Its values are read, but never selected.
Expr ExpressionWriter::existing(const Expr& element) {
  const bool may_be_missing = element->op == Op::neighbour && info(element->table).may_skip;
  return may_be_missing ? ir::make(Op::max, {element, ir::integer(0)}) : element;
}

std::string ExpressionWriter::range(const ir::Range& bounds) {
  const std::string begin = value(bounds.begin);
  return fmt::format("{{{}, {}}}", begin, value(bounds.end));
}

std::string combining(const ir::Map& sum, const std::string& total, const std::string& term) {
  if (sum.combination == Op::add) return fmt::format("{} += {};", total, term);
  return fmt::format("{0} = sb::f{1}({0}, {2});", total, sum.combination == Op::min ? "min" : "max", term);
}

std::string scan_loop(const ir::Map& scan) {
  return scan.order == ir::Order::downward ? "k = levels.begin; k < levels.end; ++k"
                                           : "k = levels.end - 1; k >= levels.begin; --k";
}

}  // namespace stencilbench::codegen
