#include "measure/validation/point_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include "optimizer/ir/arithmetic.hpp"
#include "optimizer/ir/traverse.hpp"

namespace stencilbench::inline measure {
namespace {

const Rounded no_value{.value = std::numeric_limits<double>::quiet_NaN()};
const Rounded no_operand;

/// A float constant as the stencil file spells it.
double as_spelled(const ir::Node& constant) {
  if (constant.type != ValueType::single) return constant.value;
  return std::strtod(fmt::format("{}", static_cast<float>(constant.value)).c_str(), nullptr);
}

}  // namespace

UsualSizes sample_usual_sizes(const FormulasOfCall& formulas) {
  constexpr int sampled_elements = 31;
  // The lower quartile is not misled by fill values, and the factor makes up for it.
  constexpr double quartiles_in_usual_size = 8;
  const UsualSizes none;
  PointEvaluator evaluator(formulas, none);
  std::map<std::pair<const ir::Node*, std::int64_t>, std::vector<double>> sampled;
  evaluator.sampled_sizes_ = &sampled;
  for (std::int64_t i = 0; i < sampled_elements; ++i) {
    for (auto& [name, formula] : evaluator.formulas_) {
      if (formulas.program.is_temporary(name)) continue;
      evaluator.prepare(formula);
      const std::int64_t elements =
          std::max<std::int64_t>(formula.end_element - formula.first_element, sampled_elements);
      for (std::int64_t level = formula.first_level; level < formula.end_level; ++level)
        evaluator.output_at(name, {formula.first_element + i * elements / sampled_elements, 0, level});
    }
  }
  UsualSizes usual;
  for (auto& [place, sizes] : sampled) {
    const auto quartile = sizes.begin() + std::ssize(sizes) / 4;
    std::nth_element(sizes.begin(), quartile, sizes.end());
    std::vector<double>& by_level = usual[place.first];
    by_level.resize(place.second + max_level_margin + 1);
    by_level.back() = quartiles_in_usual_size * *quartile;
  }
  return usual;
}

PointEvaluator::PointEvaluator(const FormulasOfCall& formulas, const UsualSizes& usual, std::optional<StandIn> stand_in)
    : call_(formulas), usual_(usual), stand_in_(std::move(stand_in)) {
  for (const ir::Map& map : formulas.program.maps) {
    for (const ir::Assignment& assignment : map.body)
      formulas_.emplace(assignment.field, Formula{&map, &assignment, formulas_.size()});
  }
}

std::uint64_t PointEvaluator::Site::key() const {
  constexpr unsigned element_bits = 32;
  constexpr unsigned level_bits = 13;
  return (formula->number << element_bits | element) << level_bits | (level + max_level_margin);
}

bool PointEvaluator::set_if_fixed(const ir::Node& node, Rounded& result) const {
  if ((node.op == ir::Op::scalar || node.op == ir::Op::load) && stand_in_ && stand_in_->input == node.name) {
    result.set(rounded_to(node.type, stand_in_->value));
  } else if (node.op == ir::Op::constant) {
    set_narrowed(result, node.value, as_spelled(node));
  } else if (node.op == ir::Op::scalar) {
    result.set(call_.call.scalars.at(node.name));
  } else if (node.op == ir::Op::switch_value) {
    result.set(call_.program.switches.at(node.name));
  } else {
    return false;
  }
  return true;
}

void PointEvaluator::prepare(Formula& formula) {
  if (!formula.operations.empty()) return;
  const std::vector<ir::Expr> values = ir::distinct_values({formula.assignment->condition, formula.assignment->value});
  formula.results.resize(values.size());
  std::map<ir::Expr, std::size_t> index_of;
  for (const ir::Expr& expr : values) {
    const std::size_t index = index_of[expr] = formula.operations.size();
    Operation operation{&*expr, {&no_operand, &no_operand, &no_operand}};
    for (std::size_t i = 0; i < expr->operands.size(); ++i)
      operation.operands.at(i) = &formula.results[index_of.at(expr[i])];
    operation.is_fixed = set_if_fixed(*expr, formula.results[index]);
    if (expr->op == ir::Op::load && call_.program.is_temporary(expr->name)) {
      operation.step = &formulas_.at(expr->name);
    } else if (expr->op == ir::Op::load) {
      operation.field = &(call_.on_entry.contains(expr->name) ? call_.on_entry : call_.call.fields).at(expr->name);
    }
    if (const auto sizes = usual_.find(&*expr); sizes != usual_.end()) operation.usual_sizes = &sizes->second;
    formula.operations.push_back(operation);
  }
  formula.condition = &formula.operations[index_of.at(formula.assignment->condition)];
  formula.value = &formula.operations[index_of.at(formula.assignment->value)];
  const auto bound = [&](const ir::Expr& end) { return std::llround(ir::evaluate(end, call_.call.scalars)); };
  formula.first_element = bound(formula.map->elements.begin);
  formula.end_element = bound(formula.map->elements.end);
  formula.first_level = bound(formula.map->levels.begin);
  formula.end_level = bound(formula.map->levels.end);
}

PointValue PointEvaluator::output_at(const std::string& output, const Point& point) {
  // What neighbours have in common is worth keeping for as long as it fits in a cache.
  constexpr std::size_t most_known = 30'000;
  if (known_.size() > most_known && point.element != site_.element) known_.clear();
  Formula& formula = formulas_.at(output);
  prepare(formula);
  if (point.element < formula.first_element || point.element >= formula.end_element ||
      point.level < formula.first_level || point.level >= formula.end_level)
    return {};
  const Site site{&formula, point.element, point.level};
  run(site);
  site_ = site;
  const double condition = formula.result_of(formula.condition).value;
  const Rounded& result = std::isnan(condition) ? no_value : formula.result_of(formula.value);
  PointValue found{condition != 0, result.value, result.whole, result.bound()};
  operation_ = formula.value;
  const ir::Node& last = *operation_->node;
  if (last.op == ir::Op::select && last.operands[0]->on_data && is_floating(last.type)) {
    // Code may blend the two sides by arithmetic.
    const double other = operation_->operands[operation_->operands[0]->value != 0 ? 2 : 1]->value;
    found.bound += rounding_allowance(last.type) * std::fmin(std::fabs(other), usual_size(std::fabs(result.value)));
  }
  return found;
}

void PointEvaluator::turn(std::set<CloseCall> turned) {
  turned_ = std::move(turned);
  close_calls_.clear();
  known_.clear();
}

bool PointEvaluator::turns(double close_value) {
  const CloseCall everywhere = mix_bits(operation_->node->digest.low + std::bit_cast<std::uint64_t>(close_value) +
                                        mix_bits(std::bit_cast<std::uint64_t>(operation_->operands[0]->value)));
  const CloseCall here = mix_bits(operation_->node->digest.low + mix_bits(site_.key()) + site_.summed_level);
  close_calls_.insert(close_calls_.end(), {everywhere, here});
  return turned_.contains(everywhere) != turned_.contains(here);
}

double PointEvaluator::usual_size(double own_size) {
  // The terms of a sum over levels come in any order.
  if (operation_ == nullptr) return std::numeric_limits<double>::infinity();
  if (sampled_sizes_ != nullptr && std::isnormal(own_size))
    (*sampled_sizes_)[{operation_->node, site_.level}].push_back(own_size);
  const std::vector<double>* sizes = operation_->usual_sizes;
  const auto index = static_cast<std::size_t>(site_.level + max_level_margin);
  return sizes != nullptr && index < sizes->size() ? (*sizes)[index] : 0;
}

const Rounded& PointEvaluator::step_at(const Site& site, const Site& reader) {
  Formula& formula = *site.formula;
  prepare(formula);
  if (site.level < formula.first_level || site.level >= formula.end_level) return no_value;
  if (const auto found = known_.find(site.key()); found != known_.end()) return found->second;
  if (!formula.map->is_scan()) return evaluate_step(site);
  // Within a scan, all that has a value is known by now.
  if (formula.map == reader.formula->map) return no_value;
  const std::int64_t direction = formula.map->order == ir::Order::downward ? 1 : -1;
  const std::int64_t start = direction > 0 ? formula.first_level : formula.end_level - 1;
  std::int64_t level = site.level;
  while (level != start && !known_.contains(Site{&formula, site.element, level - direction}.key())) level -= direction;
  for (; level != site.level + direction; level += direction) {
    for (const ir::Assignment& assignment : formula.map->body) {
      Formula& member = formulas_.at(assignment.field);
      prepare(member);
      evaluate_step({&member, site.element, level});
    }
  }
  return known_.at(site.key());
}

const Rounded& PointEvaluator::evaluate_step(const Site& site) {
  const Formula& formula = *site.formula;
  if (formula.map->order != ir::Order::summed) {
    run(site);
    const bool has_value = formula.result_of(formula.condition).value == 1;
    return known_.emplace(site.key(), has_value ? formula.result_of(formula.value) : no_value).first->second;
  }
  Rounded total{.value = ir::neutral_of(formula.map->combination)};
  for (Site term = site; term.summed_level < call_.call.nlev(); ++term.summed_level) {
    run(term);
    operation_ = nullptr;
    accumulate(formula.map->combination, formula.assignment->value->type, total, formula.result_of(formula.value),
               *this);
  }
  return known_.emplace(site.key(), total).first->second;
}

void PointEvaluator::run(const Site& site) {
  Formula& formula = *site.formula;
  Rounded* result = formula.results.data();
  for (const Operation& operation : formula.operations) {
    Rounded& own = *result++;
    if (operation.is_fixed) continue;
    const ir::Node& node = *operation.node;
    if (node.op == ir::Op::load) {
      load(operation, site, own);
    } else if (node.op == ir::Op::element || node.op == ir::Op::level) {
      own.set(static_cast<double>(node.op == ir::Op::element ? site.element : site.level));
    } else if (node.op == ir::Op::summed_level) {
      own.set(site.summed_level);
    } else if (node.op == ir::Op::neighbour) {
      const Rounded& row = *operation.operands[0];
      own.set(row.value >= 0 ? call_.call.mesh->neighbour(node.table, row.whole, node.slot) : no_value.value);
    } else {
      site_ = site;
      operation_ = &operation;
      compute(node, operation.operands, own, *this);
    }
  }
  work_ += std::ssize(formula.operations);
}

void PointEvaluator::load(const Operation& operation, const Site& site, Rounded& result) {
  const Rounded& row = *operation.operands[0];
  const Rounded& at_level = *operation.operands[1];
  result.set(no_value.value);
  if (!(row.value >= 0 && std::fabs(at_level.value) <= 2 * max_levels) || at_level.has_errors) return;
  if (operation.step != nullptr) {
    result = step_at({operation.step, row.whole, at_level.whole}, site);
    return;
  }
  const Layout& layout = operation.field->layout();
  if (row.whole >= layout.elements || at_level.whole < layout.first_level || at_level.whole >= layout.end_level) return;
  const std::int64_t offset = layout.offset(row.whole, operation.node->slot, at_level.whole);
  result.set(operation.field->get(offset));
  result.is_nan_in_code = std::isnan(result.value);
  if (operation.field->type() == ValueType::int64) result.whole = operation.field->get_int64(offset);
}

}  // namespace stencilbench::inline measure
