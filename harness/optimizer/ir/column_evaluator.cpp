#include "optimizer/ir/column_evaluator.hpp"

#include <algorithm>

#include "optimizer/ir/arithmetic.hpp"
#include "optimizer/ir/traverse.hpp"

namespace stencilbench::ir {

std::set<Expr> values_needed(const std::vector<Expr>& roots, std::vector<Expr> wanted) {
  for (const Expr& value : distinct_values(roots)) {
    if (value->op == Op::select) wanted.push_back(value[0]);
    // Only its value tells whether it overflows.
    if (is_whole(value->type) && is_arithmetic(value->op)) wanted.push_back(value);
    if (value->op == Op::load || value->op == Op::neighbour || value->op == Op::logical_and ||
        value->op == Op::logical_or) {
      wanted.insert(wanted.end(), value->operands.begin(), value->operands.end());
    }
  }
  const std::vector<Expr> needed = distinct_values(wanted);
  return {needed.begin(), needed.end()};
}

ColumnEvaluator::ColumnEvaluator(const std::vector<Expr>& roots, const std::vector<Expr>& wanted, const Mesh& mesh,
                                 const Scalars& scalars, const std::function<ReadSource(const Expr&)>& source_of,
                                 const std::function<Fault(const Expr&)>& fault_of, int lanes)
    : mesh_(mesh), scalars_(scalars) {
  const std::vector<Expr> order = distinct_values(roots);
  const std::set<Expr> needed = values_needed(roots, wanted);
  std::set<Expr> widened(roots.begin(), roots.end());
  for (const Expr& expr : order) {
    if (expr->on_level && expr->op != Op::load) widened.insert(expr->operands.begin(), expr->operands.end());
  }
  steps_.resize(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const Expr& expr = order[i];
    Step& step = steps_[i];
    index_of_[expr] = i;
    step.expr = expr;
    step.wants_values = needed.contains(expr);
    step.computed = expr->on_level ? lanes : 1;
    const int held = expr->on_level || widened.contains(expr) ? lanes : 1;
    const bool is_exact = is_int_arithmetic(*expr) || (expr->type == ValueType::int64 && !expr->operands.empty());
    step.lanes = {std::vector<double>(held), std::vector<Fault>(held), std::vector<std::int64_t>(is_exact ? held : 0)};
    // Operands that an operation lacks repeat its last, which keeps the loops free of tests.
    for (std::size_t operand = 0; operand < 3 && !expr->operands.empty(); ++operand) {
      step.operands[operand] = &result(expr[std::min(operand, expr->operands.size() - 1)]);
    }
    if (expr->op == Op::load) step.shift = level_shift(expr);
    if (expr->op == Op::load || expr->op == Op::neighbour) step.source = source_of(expr);
    if (is_whole(expr->type) && is_arithmetic(expr->op)) step.no_result = fault_of(expr);
  }
}

void ColumnEvaluator::evaluate(std::int64_t element, int first_level, int summed_level) {
  summed_level_ = summed_level;
  for (Step& step : steps_) {
    const bool stale = !last_first_level_ || step.expr->on_element || step.expr->on_summed_level ||
                       (step.expr->on_level && first_level != last_first_level_);
    if (!stale) continue;
    run(step, element, first_level);
    auto& [values, faults, exact] = step.lanes;
    if (step.wants_values) std::fill(values.begin() + step.computed, values.end(), values[0]);
    std::fill(faults.begin() + step.computed, faults.end(), faults[0]);
    if (!exact.empty()) std::fill(exact.begin() + step.computed, exact.end(), exact[0]);
  }
  last_first_level_ = first_level;
}

void ColumnEvaluator::run(Step& step, std::int64_t element, int first_level) const {
  std::vector<double>& values = step.lanes.values;
  switch (step.expr->op) {
    case Op::constant: values[0] = step.expr->value; break;
    case Op::scalar:
    case Op::switch_value: values[0] = scalars_.at(step.expr->name); break;
    case Op::element: values[0] = static_cast<double>(element); break;
    case Op::level:
      for (int lane = 0; lane < step.computed; ++lane) values[lane] = first_level + lane;
      break;
    case Op::summed_level: values[0] = summed_level_; break;
    case Op::neighbour: run_neighbour(step); break;
    case Op::load: step.source.is_matrix ? run_matrix_load(step) : run_load(step, first_level); break;
    default:
      pass_faults_on(step);
      if (step.wants_values) is_int_arithmetic(*step.expr) ? run_int_arithmetic(step) : run_arithmetic(step);
  }
}

void ColumnEvaluator::run_neighbour(Step& step) const {
  const Lanes& row = *step.operands[0];
  const bool has_row = row.faults[0] == 0 && row.values[0] >= 0;
  step.lanes.values[0] =
      has_row ? mesh_.neighbour(step.expr->table, static_cast<std::int64_t>(row.values[0]), step.expr->slot)
              : skip_value;
  step.lanes.faults[0] = has_row ? Fault{0} : std::max(row.faults[0], step.source.no_neighbour);
}

void ColumnEvaluator::run_load(Step& step, int first_level) {
  const ReadSource& source = step.source;
  const Lanes& row = *step.operands[0];
  const Lanes& levels = *step.operands[1];
  Fault* faults = step.lanes.faults.data();
  double* values = step.lanes.values.data();
  if (source.layout == nullptr || row.values[0] < 0) {
    std::fill_n(faults, step.computed, source.no_neighbour);
    return;
  }
  const Layout& layout = *source.layout;
  const std::int64_t column = layout.offset(static_cast<std::int64_t>(row.values[0]), step.expr->slot, 0);
  const auto read = [&](std::int64_t lane, std::int64_t count, std::int64_t at_level) {
    if (source.faults == nullptr) std::fill_n(faults + lane, count, 0);
    if (source.faults != nullptr) std::copy_n(source.faults + column + at_level, count, faults + lane);
    if (!step.wants_values) return;
    if (step.expr->type == ValueType::real) {
      std::copy_n(static_cast<const double*>(source.values->data()) + column + at_level, count, values + lane);
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) values[lane + i] = source.values->get(column + at_level + i);
    for (std::int64_t i = 0; i < count && step.expr->type == ValueType::int64; ++i)
      step.lanes.exact[lane + i] = source.values->get_int64(column + at_level + i);
  };

  std::fill_n(faults, step.computed, source.no_level);
  if (step.shift) {
    const std::int64_t lane_0 = first_level + *step.shift;
    const std::int64_t begin = std::max<std::int64_t>(lane_0, source.first_level);
    const std::int64_t end = std::min<std::int64_t>(lane_0 + step.computed, source.end_level);
    if (begin < end) read(begin - lane_0, end - begin, begin);
    return;
  }
  for (int lane = 0; lane < step.computed; ++lane) {
    const double at_level = levels.values[lane];
    if (levels.faults[lane] != 0) {
      faults[lane] = levels.faults[lane];
    } else if (at_level >= source.first_level && at_level < source.end_level) {
      read(lane, 1, static_cast<std::int64_t>(at_level));
    }
  }
}

void ColumnEvaluator::run_matrix_load(Step& step) {
  const ReadSource& source = step.source;
  const Lanes& rows = *step.operands[0];
  const Lanes& columns = *step.operands[1];
  const std::size_t row_step = rows.values.size() > 1 ? 1 : 0;
  const std::size_t column_step = columns.values.size() > 1 ? 1 : 0;
  const auto size = static_cast<double>(source.layout->elements);
  for (int lane = 0; lane < step.computed; ++lane) {
    const double row = rows.values[lane * row_step];
    const double column = columns.values[lane * column_step];
    const bool inside = row >= 0 && row < size && column >= 0 && column < size;
    const Fault fault = std::max(rows.faults[lane * row_step], columns.faults[lane * column_step]);
    step.lanes.faults[lane] = fault != 0 || inside ? fault : source.no_level;
    if (inside && step.wants_values)
      step.lanes.values[lane] = source.values->get(source.layout->offset(std::int64_t(row), 0, std::int64_t(column)));
  }
}

void ColumnEvaluator::run_arithmetic(Step& step) {
  const int lanes = step.computed;
  const double* a = step.operands[0]->values.data();
  const double* b = step.operands[1]->values.data();
  const double* c = step.operands[2]->values.data();
  with_arithmetic(*step.expr, [=, values = step.lanes.values.data()](auto apply) {
    for (int lane = 0; lane < lanes; ++lane) values[lane] = apply(a[lane], b[lane], c[lane]);
  });
  const ValueType type = step.expr->type;
  for (int lane = 0; lane < lanes && is_narrow(type); ++lane)
    step.lanes.values[lane] = rounded_to(type, step.lanes.values[lane]);
  for (int lane = 0; lane < lanes && step.expr->op == Op::to_int; ++lane) {
    double& value = step.lanes.values[lane];
    if (!(type == ValueType::int64 ? fits_64_bits(value) : fits_32_bits(value))) {
      value = 0;
      if (step.lanes.faults[lane] == 0) step.lanes.faults[lane] = step.no_result;
    }
    if (type == ValueType::int64) step.lanes.exact[lane] = static_cast<std::int64_t>(value);
  }
}

void ColumnEvaluator::run_int_arithmetic(Step& step) {
  const auto& [a, b, c] = step.operands;
  const bool narrows = step.expr->op == Op::to_int && step.expr->type == ValueType::integer;
  for (int lane = 0; lane < step.computed; ++lane) {
    auto result = int_result(step.expr->op, a->whole(lane), b->whole(lane), c->whole(lane));
    if (narrows && !fits_32_bits(a->values[lane])) result.reset();
    step.lanes.exact[lane] = result.value_or(0);
    step.lanes.values[lane] = static_cast<double>(result.value_or(0));
    if (!result && step.lanes.faults[lane] == 0) step.lanes.faults[lane] = step.no_result;
  }
}

void ColumnEvaluator::pass_faults_on(Step& step) {
  const int lanes = step.computed;
  const double* a = step.operands[0]->values.data();
  const double* b = step.operands[1]->values.data();
  const Fault* fault_a = step.operands[0]->faults.data();
  const Fault* fault_b = step.operands[1]->faults.data();
  const Fault* fault_c = step.operands[2]->faults.data();
  Fault* faults = step.lanes.faults.data();
  const Op op = step.expr->op;
  if (op == Op::select) {
    for (int lane = 0; lane < lanes; ++lane)
      faults[lane] = std::max(fault_a[lane], a[lane] != 0 ? fault_b[lane] : fault_c[lane]);
    return;
  }
  for (int lane = 0; lane < lanes; ++lane) faults[lane] = std::max(fault_a[lane], fault_b[lane]);
  if (op != Op::logical_and && op != Op::logical_or) return;
  // One side can settle the answer alone, and then the other needs no value.
  const bool decisive = op == Op::logical_or;
  for (int lane = 0; lane < lanes; ++lane) {
    if ((fault_a[lane] == 0 && (a[lane] != 0) == decisive) || (fault_b[lane] == 0 && (b[lane] != 0) == decisive))
      faults[lane] = 0;
  }
}

}  // namespace stencilbench::ir
