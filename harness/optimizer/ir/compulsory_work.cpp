#include "optimizer/ir/compulsory_work.hpp"

#include <algorithm>
#include <set>

#include "optimizer/ir/column_evaluator.hpp"

namespace stencilbench::ir {
namespace {

/// The points of one field that are needed.
struct Demand {
  Layout layout;
  std::vector<std::uint8_t> points;

  std::uint8_t* column(std::int64_t element, int slot) {
    return &points[layout.origin + layout.offset(element, slot, 0)];
  }
};

/// What a CPU could do in the same time at best.
double weight_of(Op op) {
  if (op == Op::math) return 60;
  if (op == Op::divide || op == Op::sqrt) return 16;
  return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::min || op == Op::max ? 1 : 0;
}

double weight_of(ValueType type) { return is_narrow(type) ? 0.5 : 1; }

std::int64_t sum_of_bytes(const std::map<std::string, std::int64_t>& by_array) {
  std::int64_t sum = 0;
  for (const auto& entry : by_array) sum += entry.second;
  return sum;
}

/// Follows the demand for each point from the outputs back to the inputs. No field has values here, so a condition
/// on one has none either, and does not hold.
class DemandAnalysis {
 public:
  DemandAnalysis(const Program& program, const Mesh& mesh, const Scalars& scalars)
      : program_(program), mesh_(mesh), scalars_(scalars) {}

  CompulsoryWork run() {
    for (auto map = program_.maps.rbegin(); map != program_.maps.rend(); ++map) {
      for (const Assignment& assignment : map->body) follow(*map, assignment);
      for (const Assignment& assignment : map->body) {
        if (program_.is_temporary(assignment.field)) demands_.erase(assignment.field);
      }
    }
    for (const auto& [name, demand] : demands_) {
      const Argument* field = program_.find(name);
      work_.read[name] = std::count(demand.points.begin(), demand.points.end(), 1) *
                         size_of(field != nullptr ? field->type : ValueType::integer);
    }
    return work_;
  }

 private:
  struct Read {
    const ColumnEvaluator::Lanes* guard;
    const ColumnEvaluator::Lanes* element;
    /// Null unless the load reads one level for the whole column.
    const ColumnEvaluator::Lanes* single_level;
    /// A level that the data picks counts as level k.
    std::int64_t shift;
    int slot;
    Demand* demand;
    /// The table accesses that lead to the element: the row, the slot and the table.
    std::vector<std::tuple<const ColumnEvaluator::Lanes*, int, Demand*>> path;
  };

  Demand& demand_of(const Argument& field) {
    const Layout layout(field.shape, mesh_.counts, static_cast<int>(scalars_.at(builtin::nlev)));
    Demand& demand = demands_.try_emplace(field.name, Demand{layout}).first->second;
    demand.points.resize(layout.size());
    return demand;
  }

  Read describe(const Expr& read, const Expr& guard, const ColumnEvaluator& evaluator) {
    Read result{&evaluator.result(guard),
                &evaluator.result(read[0]),
                read[1]->on_level ? nullptr : &evaluator.result(read[1]),
                level_shift(read).value_or(0),
                read->slot,
                &demand_of(program_.argument(read->name))};
    for (Expr index = read[0]; index->op == Op::neighbour; index = Expr(index[0])) {
      result.path.emplace_back(&evaluator.result(index[0]), index->slot, &demand_of(table_argument(index->table)));
    }
    return result;
  }

  static void mark(const Read& read, const std::vector<std::uint8_t>& needed, int first_level) {
    if (read.element->values[0] < 0) return;
    const Layout& layout = read.demand->layout;
    std::uint8_t* column = read.demand->column(static_cast<std::int64_t>(read.element->values[0]), read.slot);
    const bool single = read.single_level != nullptr;
    const auto single_level =
        single && read.single_level->faults[0] == 0 ? std::int64_t(read.single_level->values[0]) : 0;
    bool any = false;
    for (int lane = 0; lane < std::ssize(needed); ++lane) {
      const std::int64_t level = single ? single_level : first_level + lane + read.shift;
      if (needed[lane] == 0 || !read.guard->holds(lane) || level < layout.first_level || level >= layout.end_level)
        continue;
      column[level] = 1;
      any = true;
      if (single) break;
    }
    if (!any) return;
    for (const auto& [row, slot, table] : read.path)
      *table->column(static_cast<std::int64_t>(row->values[0]), slot) = 1;
  }

  static void mark_whole(Demand& demand) {
    for (std::int64_t row = 0; row < demand.layout.elements; ++row)
      std::fill_n(demand.column(row, 0), demand.layout.levels(), 1);
  }

  void follow(const Map& map, const Assignment& assignment) {
    const auto bound = [&](const Expr& expr) { return static_cast<int>(evaluate(expr, scalars_)); };
    const int first_level = bound(map.levels.begin);
    const int lanes = bound(map.levels.end) - first_level;
    if (lanes <= 0) return;

    std::map<Expr, Expr> guards =
        guarded_loads(make(Op::select, {assignment.condition, assignment.value, constant(assignment.value->type, 0)}));
    std::erase_if(guards, [&](const auto& entry) { return map.is_scan() && map.writes(entry.first->name); });
    // A matrix is small, and counts whole.
    std::erase_if(guards, [&](const auto& entry) {
      const Argument& read = program_.argument(entry.first->name);
      if (read.shape.is_matrix) mark_whole(demand_of(read));
      return read.shape.is_matrix;
    });
    std::vector<Expr> roots = {assignment.condition};
    for (const auto& [read, guard] : guards)
      roots.insert(roots.end(), {guard, read[0], read[1]->on_level ? guard : read[1]});
    ColumnEvaluator evaluator(
        roots, roots, mesh_, scalars_, [](const Expr&) { return ReadSource(); }, [](const Expr&) { return Fault{1}; },
        lanes);
    std::vector<Read> reads;
    reads.reserve(guards.size());
    for (const auto& [read, guard] : guards) reads.push_back(describe(read, guard, evaluator));

    const Argument& field = program_.argument(assignment.field);
    const ColumnEvaluator::Lanes& condition = evaluator.result(assignment.condition);
    std::vector<std::uint8_t> needed(lanes, 1);
    std::int64_t points = 0;
    const int terms = map.order == Order::summed ? static_cast<int>(scalars_.at(builtin::nlev)) : 1;
    for (std::int64_t element = bound(map.elements.begin), end = bound(map.elements.end); element < end; ++element) {
      if (!field.is_output() && !find_needed(map, field, element, first_level, needed)) continue;
      for (int term = 0; term < terms; ++term) {
        evaluator.evaluate(element, first_level, term);
        for (const Read& read : reads) mark(read, needed, first_level);
      }
      for (int lane = 0; lane < lanes; ++lane) points += needed[lane] != 0 && condition.holds(lane) ? 1 : 0;
    }
    if (field.is_output()) work_.written[field.name] += points * size_of(field.type);
    work_.operations += static_cast<double>(points) * new_operations(map, assignment.value, terms);
  }

  /// For one point. What an earlier formula has counted is left out.
  double new_operations(const Map& map, const Expr& formula, int terms) {
    double operations = map.order == Order::summed ? terms * weight_of(formula->type) : 0;
    for (const Expr& value : distinct_values({formula})) {
      const bool varies = value->on_summed_level || (value->on_level && value->on_element);
      if (varies && is_floating(value->type) && counted_.insert(value).second)
        operations += (value->on_summed_level ? terms : 1) * weight_of(value->op) * weight_of(value->type);
    }
    return operations;
  }

  /// Sets which levels of a step's column are needed, and returns whether any is. A scan needs all or none.
  bool find_needed(const Map& map, const Argument& step, std::int64_t element, int first_level,
                   std::vector<std::uint8_t>& needed) {
    const auto wanted = [&](const Argument& field) {
      std::copy_n(demand_of(field).column(element, 0) + first_level, needed.size(), needed.begin());
      return std::find(needed.begin(), needed.end(), 1) != needed.end();
    };
    if (!map.is_scan()) return wanted(step);
    const bool any = std::any_of(map.body.begin(), map.body.end(),
                                 [&](const Assignment& part) { return wanted(program_.argument(part.field)); });
    std::fill(needed.begin(), needed.end(), 1);
    return any;
  }

  const Program& program_;
  const Mesh& mesh_;
  const Scalars& scalars_;
  std::map<std::string, Demand> demands_;
  std::set<Expr> counted_;
  CompulsoryWork work_;
};

}  // namespace

std::int64_t CompulsoryWork::bytes() const { return sum_of_bytes(read) + sum_of_bytes(written); }

double CompulsoryWork::written_share() const {
  return static_cast<double>(sum_of_bytes(written)) / static_cast<double>(std::max<std::int64_t>(bytes(), 1));
}

CompulsoryWork compulsory_work(const Program& program, const Mesh& mesh, const Scalars& scalars) {
  return DemandAnalysis(program, mesh, scalars).run();
}

}  // namespace stencilbench::ir
