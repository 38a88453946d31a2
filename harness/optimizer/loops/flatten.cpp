#include "optimizer/loops/flatten.hpp"

#include "optimizer/ir/arithmetic.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::loops {
namespace {

using ir::Expr;
using ir::Op;

const std::map<Op, Kind> operators = {{Op::negate, Kind::negate},
                                      {Op::add, Kind::add},
                                      {Op::subtract, Kind::subtract},
                                      {Op::multiply, Kind::multiply},
                                      {Op::divide, Kind::divide},
                                      {Op::less, Kind::less},
                                      {Op::less_equal, Kind::less_equal},
                                      {Op::equal, Kind::equal},
                                      {Op::not_equal, Kind::not_equal},
                                      {Op::logical_not, Kind::logical_not},
                                      {Op::logical_and, Kind::logical_and},
                                      {Op::logical_or, Kind::logical_or},
                                      {Op::select, Kind::select}};

/// The prelude's function for an operation, or "" if an operator does it.
std::string function_for(const Expr& expr) {
  const std::string real_prefix = is_floating(expr->type) ? "f" : "";
  switch (expr->op) {
    case Op::to_real: return is_narrow(expr->type) ? fmt::format("as_{}", name_of(expr->type)) : "real";
    case Op::to_int: return !is_floating(expr[0]->type) ? "wide" : expr->type == ValueType::int64 ? "whole64" : "whole";
    case Op::abs: return real_prefix + "abs";
    case Op::min: return real_prefix + "min";
    case Op::max: return real_prefix + "max";
    case Op::sqrt: return "sqrt";
    case Op::math: return std::string(ir::find_math_function(expr->name)->c_name);
    case Op::divide: return is_whole(expr->type) ? "quotient" : "";
    default: return "";
  }
}

/// Halves are held as floats, and ints in 64 bits.
bool changes_no_bits(const Expr& expr) {
  return (expr->op == Op::to_real && expr->type == ValueType::single && expr[0]->type == ValueType::half) ||
         (expr->op == Op::to_int && expr->type == ValueType::integer && !is_floating(expr[0]->type));
}

std::string hint_for(const Expr& expr) {
  if (!expr->label.empty()) return expr->label + "_value";
  if (expr->op == Op::neighbour) return neighbour_name(expr);
  if (expr->op != Op::load) return "";
  const std::string where = neighbour_name(expr[0]);
  return expr->name + "_" + (where.empty() ? "here" : where);
}

Value index_named_like(const Value& variable) {
  return Value(Term{.kind = Kind::index, .type = variable->type, .name = variable->name, .varies = variable->varies});
}

}  // namespace

std::string neighbour_name(const Expr& element) {
  if (element->op != Op::neighbour) return element->on_element && element->op != Op::element ? "ahead" : "";
  const std::string row = neighbour_name(element[0]);
  return fmt::format("{}_{}{}{}", to_lower(info(element->table).name), element->slot, row.empty() ? "" : "_",
                     row.substr(0, 40));
}

void Flattener::flatten(Block& block) {
  const std::map<Expr, Value> outer = known_;
  for (Statement& statement : block) {
    done_ = {};
    rows_.clear();
    flatten_values(statement);
    if (const auto* known = statement.as<Known>()) known_[known->formula] = known->value;
    if (statement.as<Together>() != nullptr) {
      for (Statement& store : statement.body) flatten_values(store);
      continue;
    }
    const ir::Map* const around = map_;
    if (const auto* region = statement.as<Region>()) map_ = region->map;
    flatten(statement.body);
    map_ = around;
  }
  std::erase_if(block, [](const Statement& statement) { return statement.as<Known>() != nullptr; });
  known_ = outer;
}

void Flattener::flatten_values(Statement& statement) {
  auto* const store = statement.as<Store>();
  for (Value* value : statement.values()) {
    const bool is_target = store != nullptr && value == &store->target;
    *value = is_target && (*value)->kind == Kind::formula ? place_of((*value)->formula, true) : flattened(*value);
    if (is_target) *value = pinned(*value);
  }
}

Value Flattener::flattened(const Value& value) {
  if (value->kind == Kind::formula) return value_of(value->formula);
  if (value->kind == Kind::column) return column_of(value->formula);
  return with_each_operand(value, [&](const Value& operand) { return flattened(operand); });
}

Value Flattener::column_of(const Expr& /*load*/) { unreachable("this device has no columns"); }

Value Flattener::value_of(const Expr& expr) {
  if (const auto found = done_.find(&*expr); found != done_.end()) return found->second.second;
  const auto known = known_.find(expr);
  Value result = known != known_.end() ? known->second : translated(expr);
  if (const std::string hint = hint_for(expr); !hint.empty() && !changes_no_bits(expr))
    result = hinted(result, hint, !expr->label.empty());
  done_.emplace(&*expr, std::pair(expr, result));
  return result;
}

Value Flattener::existing(const Expr& element) {
  if (element->op != Op::neighbour || !info(element->table).may_skip) return value_of(element);
  Value& row = rows_[element];
  if (!row) row = hinted(call("max", {}, {value_of(element), 0}), "row_" + neighbour_name(element), true);
  return row;
}

Value Flattener::translated(const Expr& expr) {
  if (expr->operands.empty()) return leaf(expr);
  if (expr->op == Op::load) return place_of(expr, false);
  if (expr->op == Op::neighbour) {
    const Argument table = table_argument(expr->table);
    const Value entries = nest_.array(table);
    return read(entries, nest_.offset(table.shape, existing(expr[0]), expr->slot, 0));
  }
  if (changes_no_bits(expr)) return value_of(expr[0]);
  const bool rounds = expr->type == ValueType::half && expr->op != Op::select && expr->op != Op::to_real;
  return rounds ? call("as_half", {expr->type}, {arithmetic(expr)}) : arithmetic(expr);
}

Value Flattener::leaf(const Expr& expr) {
  if (expr->op == Op::level) return index_named_like(level_variable());
  if (expr->op == Op::summed_level) return index_named_like(summed_level_variable());
  if (expr->op == Op::element) return index_named_like(nest_.element(*map_));
  if (expr->op == Op::scalar) return nest_.scalar(expr->name);
  ensure(expr->op == Op::constant, "a switch is left in a formula");
  const Value constant(Term{.type = {expr->type}, .number = expr->value});
  return expr->type == ValueType::int64 ? call("wide", {expr->type}, {constant}) : constant;
}

Value Flattener::arithmetic(const Expr& expr) {
  std::vector<Value> operands;
  for (const Expr& operand : expr->operands) operands.push_back(value_of(operand));
  if (!nest_.is_on_gpu() && expr->op == Op::math && function_for(expr) == "pow")
    return call("power", {expr->type}, std::move(operands));
  if (const std::string function = function_for(expr); !function.empty())
    return call(function, {expr->type}, std::move(operands));
  if (expr->type == ValueType::integer && expr->op != Op::select) operands[0] = wide_enough(expr, operands[0]);
  return Value(Term{.kind = operators.at(expr->op),
                    .type = {expr->type},
                    .operands = std::move(operands),
                    .lazy_operands = expr->lazy_operands});
}

}  // namespace stencilbench::loops
