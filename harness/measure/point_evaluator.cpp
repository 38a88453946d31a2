#include "measure/point_evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "optimizer/ir/arithmetic.hpp"
#include "optimizer/ir/traverse.hpp"

namespace stencilbench {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr PointValue unknown_value{std::numeric_limits<double>::quiet_NaN(), unbounded};

/// What a result near zero can lose. Hardware may flush subnormal floats and doubles to zero.
double underflow_error(ValueType type) {
  if (type == ValueType::half) return 0x1p-24;
  return type == ValueType::single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
}

}  // namespace

PointEvaluator::PointEvaluator(const ir::Program& program, const CallData& call, const Fields& on_entry,
                               double relative, std::optional<StandIn> stand_in)
    : program_(program), call_(call), on_entry_(on_entry), relative_(relative), stand_in_(std::move(stand_in)) {
  for (const ir::Map& map : program.maps) {
    for (const ir::Assignment& assignment : map.body) formulas_[assignment.field] = {&map, &assignment};
  }
}

PointEvaluator PointEvaluator::for_rounding(const ir::Program& program, const CallData& call, const Fields& on_entry) {
  PointEvaluator evaluator(program, call, on_entry, 0);
  evaluator.rounds_by_type_ = true;
  return evaluator;
}

bool PointEvaluator::can_give(const std::string& output, const Point& point, double value, double before) {
  Formula& formula = formulas_.at(output);
  const Site site{&formula, point.element, point.level};
  const auto covers = [&](const ir::Range& range, std::int64_t index) {
    const auto at = static_cast<double>(index);
    return ir::evaluate(range.begin, call_.scalars) <= at && at < ir::evaluate(range.end, call_.scalars);
  };
  if (!covers(formula.map->elements, point.element) || !covers(formula.map->levels, point.level)) return false;
  output_at(output, point);
  if (!known_.contains(site)) return false;
  run(site, 0);
  const PointValue& condition = results_[formula.condition];
  const PointValue& written = results_[formula.value];
  if (std::isnan(condition.value)) return false;
  if ((condition.value == 0 || condition.error > 0) && value == before) return true;
  // Through a scan a bound can grow with each level, until it allows any value. That of a turned comparison is also
  // large, but about as large as the miss.
  constexpr double most_misses_in_a_bound = 100;
  const double miss = std::fabs(value - written.value);
  const bool allows_anything =
      written.error > std::fabs(value) + std::fabs(written.value) && written.error > most_misses_in_a_bound * miss &&
      std::any_of(program_.maps.begin(), program_.maps.end(), [](const ir::Map& map) { return map.is_scan(); });
  return (condition.value != 0 || condition.error > 0) && std::isfinite(written.error) && !allows_anything &&
         miss <= written.error;
}

void PointEvaluator::prepare(Formula& formula) {
  if (!formula.operations.empty()) return;
  std::map<ir::Expr, std::size_t> index_of;
  for (const ir::Expr& expr : ir::distinct_values({formula.assignment->condition, formula.assignment->value})) {
    Operation operation{&*expr};
    for (std::size_t i = 0; i < expr->operands.size(); ++i) operation.operands.at(i) = index_of.at(expr[i]);
    if (expr->op == ir::Op::constant) operation.fixed = expr->value;
    if (expr->op == ir::Op::scalar) operation.fixed = call_.scalars.at(expr->name);
    if (expr->op == ir::Op::switch_value) operation.fixed = program_.switches.at(expr->name);
    if (expr->op == ir::Op::load && program_.is_temporary(expr->name)) {
      operation.step = &formulas_.at(expr->name);
    } else if (expr->op == ir::Op::load) {
      operation.field = &(on_entry_.contains(expr->name) ? on_entry_ : call_.fields).at(expr->name);
    }
    const bool is_input = expr->op == ir::Op::scalar || expr->op == ir::Op::load;
    if (is_input && stand_in_ && stand_in_->input == expr->name) operation.fixed = stand_in_->value;
    index_of[expr] = formula.operations.size();
    formula.operations.push_back(operation);
  }
  formula.condition = index_of.at(formula.assignment->condition);
  formula.value = index_of.at(formula.assignment->value);
  formula.first_level = ir::evaluate(formula.map->levels.begin, call_.scalars);
  formula.end_level = ir::evaluate(formula.map->levels.end, call_.scalars);
}

std::optional<PointValue> PointEvaluator::output_at(const std::string& output, const Point& point) {
  // Enough for several scans or sums over the longest column, and about a tenth of a second.
  constexpr std::int64_t most_work_for_a_point = 2'000'000;
  const std::int64_t limit = work_ + most_work_for_a_point;
  const Site wanted{&formulas_.at(output), point.element, point.level};
  for (waiting_ = {wanted}; !waiting_.empty();) {
    if (work_ > limit) return unknown_value;
    const Site site = waiting_.back();
    const std::size_t waited = waiting_.size();
    if (!known_.contains(site)) {
      const std::optional<PointValue> result = evaluate(site);
      // It has asked for steps that are not known yet, and gets another turn after them.
      if (waiting_.size() > waited) continue;
      known_[site] = result;
    }
    waiting_.pop_back();
  }
  return known_.at(wanted);
}

std::optional<PointValue> PointEvaluator::evaluate(const Site& site) {
  Formula& formula = *std::get<Formula*>(site);
  prepare(formula);
  const auto level = static_cast<double>(std::get<2>(site));
  if (level < formula.first_level || level >= formula.end_level) return std::nullopt;
  if (formula.map->order != ir::Order::summed) {
    run(site, 0);
    return results_[formula.condition].value != 0 ? std::optional(results_[formula.value]) : std::nullopt;
  }
  const ir::Op combination = formula.map->combination;
  PointValue total{ir::neutral_of(combination)};
  for (int summed_level = 0, end = call_.nlev(); summed_level < end; ++summed_level) {
    run(site, summed_level);
    const PointValue& term = results_[formula.value];
    total.value = ir::combined(combination, total.value, term.value);
    total.error =
        combination == ir::Op::add
            ? total.error + (term.error + share_lost_in(formula.assignment->value->type) * std::fabs(total.value))
            : std::max(total.error, term.error);
  }
  return rounded(formula.assignment->value->type, total);
}

void PointEvaluator::run(const Site& site, int summed_level) {
  const std::vector<Operation>& operations = std::get<Formula*>(site)->operations;
  results_.resize(operations.size());
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const ir::Node& node = *operations[i].node;
    const PointValue exact = run(operations[i], site, summed_level);
    // Choosing loses nothing, so a comparison of max(x, 0) with 0 cannot fall the other way.
    const bool is_exact = node.op == ir::Op::min || node.op == ir::Op::max || node.op == ir::Op::select ||
                          (node.op == ir::Op::constant && node.value == 0);
    results_[i] = rounds_by_type_ && is_exact && !std::isnan(exact.value)
                      ? exact
                      : rounded(node.type, exact, node.op == ir::Op::math);
  }
  work_ += std::ssize(operations);
}

PointValue PointEvaluator::run(const Operation& operation, const Site& site, int summed_level) {
  const ir::Node& node = *operation.node;
  if (operation.fixed) return {*operation.fixed};
  if (node.op == ir::Op::element) return {static_cast<double>(std::get<1>(site))};
  if (node.op == ir::Op::level) return {static_cast<double>(std::get<2>(site))};
  if (node.op == ir::Op::summed_level) return {static_cast<double>(summed_level)};
  if (node.op == ir::Op::load) return load(operation);
  if (node.op != ir::Op::neighbour) return compute(operation);
  const double row = results_[operation.operands[0]].value;
  if (!(row >= 0)) return unknown_value;
  return {static_cast<double>(call_.mesh->neighbour(node.table, static_cast<std::int64_t>(row), node.slot))};
}

PointValue PointEvaluator::load(const Operation& operation) {
  const PointValue& row = results_[operation.operands[0]];
  const PointValue& at_level = results_[operation.operands[1]];
  if (!(row.value >= 0 && std::fabs(at_level.value) <= 2 * max_levels) || row.error + at_level.error != 0)
    return unknown_value;
  const auto element = static_cast<std::int64_t>(row.value);
  const auto level = static_cast<std::int64_t>(at_level.value);
  if (operation.step != nullptr) {
    const Site site{operation.step, element, level};
    if (const auto found = known_.find(site); found != known_.end()) return found->second.value_or(unknown_value);
    waiting_.push_back(site);
    return unknown_value;
  }
  const Layout& layout = operation.field->layout();
  if (element >= layout.elements || level < layout.first_level || level >= layout.end_level) return unknown_value;
  return {operation.field->get(layout.offset(element, operation.node->slot, level))};
}

/// Tries each corner of the operands' intervals, so that no operation needs a rule of its own.
PointValue PointEvaluator::compute(const Operation& operation) const {
  const std::size_t arity = operation.node->operands.size();
  std::array<PointValue, 3> operands{};
  for (std::size_t i = 0; i < arity; ++i) operands[i] = results_[operation.operands[i]];
  PointValue result;
  ir::with_arithmetic(*operation.node, [&](auto apply) {
    result.value = apply(operands[0].value, operands[1].value, operands[2].value);
    for (unsigned corner = 0; corner < 1U << arity; ++corner) {
      const auto end_of = [&](unsigned i) {
        return operands[i].value + ((corner >> i & 1U) != 0 ? operands[i].error : -operands[i].error);
      };
      const double moved = std::fabs(apply(end_of(0), end_of(1), end_of(2)) - result.value);
      result.error = std::isnan(moved) ? unbounded : std::max(result.error, moved);
    }
  });
  return result;
}

double PointEvaluator::share_lost_in(ValueType type) const {
  if (!rounds_by_type_) return relative_;
  return type == ValueType::half ? 0x1p-10 : type == ValueType::single ? 0x1p-23 : 0x1p-52;
}

/// Inputs get an error too: in another order of a sum, terms that cancel here are rounded before they do.
PointValue PointEvaluator::rounded(ValueType type, PointValue exact, bool is_library_call) const {
  // Vector libraries promise no more.
  constexpr double units_of_library_call = 4;
  if (std::isnan(exact.value)) return unknown_value;
  if (!is_floating(type)) return exact;
  const double share = share_lost_in(type) * (rounds_by_type_ && is_library_call ? units_of_library_call : 1);
  return {rounded_to(type, exact.value), exact.error + share * std::fabs(exact.value) + underflow_error(type)};
}

}  // namespace stencilbench
