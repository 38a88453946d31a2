#include "optimizer/passes/cost_model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

// Round figures for one core of a server CPU, with all cores busy.
constexpr double bytes_per_cycle = 4;
constexpr double simple_cycles = 0.5;
constexpr double store_cycles = 1;
/// A load that straddles two cache lines, or that comes from the second-level cache.
constexpr double awkward_load_cycles = 1.5;
constexpr double spill_cycles = 2;
constexpr double division_cycles_per_lane = 2;
constexpr double library_cycles_per_lane = 20;
/// Finding out that a column is missing, a mispredicted branch, and a call.
constexpr double cycles_for_each_demand = 60;
/// What is done once a column is spread over this many levels.
constexpr double typical_levels = 80;

/// A triangle mesh has 2 cells and 3 edges for each vertex.
double elements_per_point(const ir::Program& program, ElementKind kind) {
  constexpr ElementCounts proportions{2, 3, 1};
  return static_cast<double>(proportions[kind]) / static_cast<double>(proportions[*program.domain.elements]);
}

int most_live_vectors(const std::vector<Expr>& values) {
  std::map<Expr, int> remaining_uses;
  for (const Expr& value : values) {
    for (const Expr& operand : value->operands) ++remaining_uses[operand];
  }
  const auto is_vector = [](const Expr& value) { return value->on_level && value->type == ValueType::real; };
  int live = 0;
  int most = 0;
  for (const Expr& value : values) {
    for (const Expr& operand : value->operands) live -= --remaining_uses[operand] == 0 && is_vector(operand) ? 1 : 0;
    live += is_vector(value) ? 1 : 0;
    most = std::max(most, live);
  }
  return most;
}

void add_work(Cost& cost, const ir::Program& program, const ir::Map& map, const VectorUnit& unit) {
  const std::vector<Expr> values = ir::distinct_values(map.roots());
  const double points = elements_per_point(program, map.kind);
  const int live = most_live_vectors(values);
  double cycles =
      store_cycles * static_cast<double>(map.body.size()) + spill_cycles * std::max(0, live - unit.registers);
  for (const Expr& value : values) {
    const double share = value->on_level ? 1 : value->on_element ? 1 / typical_levels : 0;
    if (value->op > Op::load && value->type == ValueType::real) cost.operations += points * share;
    // A scan has one column in each lane, so each of its loads is a gather.
    const bool gathers = map.order != ir::Order::parallel && value->op == Op::load && !map.writes(value->name);
    cycles += value->on_level ? (gathers ? unit.lanes : cycles_of(value, unit)) : share * unit.lanes * simple_cycles;
  }
  cost.cycles += points * cycles / unit.lanes;
  cost.live_vectors = std::max(cost.live_vectors, live);
}

void add_kernel(Cost& cost, const ir::Program& program, std::span<const ir::Map> maps, const VectorUnit& unit) {
  std::set<std::pair<std::string, int>> read;
  std::set<std::string> written;
  for (const ir::Map& map : maps) {
    add_work(cost, program, map, unit);
    for (const Expr& load : map.loads()) read.emplace(load->name, load->slot);
    for (const ir::Assignment& assignment : map.body) written.insert(assignment.field);
  }
  double bytes = 0;
  for (const std::string& name : written) {
    const bool temporary = program.is_temporary(name);
    const bool stays_in_tile = temporary && read.erase({name, 0}) > 0 && maps.size() > 1;
    // The line of a temporary is read before it is written.
    if (!stays_in_tile) bytes += bytes_per_point(program, program.argument(name)) * (temporary ? 2 : 1);
  }
  for (const auto& entry : read) bytes += bytes_per_point(program, program.argument(entry.first));
  cost.bytes += bytes;
  cost.cycles += bytes / bytes_per_cycle;
}

}  // namespace

double bytes_per_point(const ir::Program& program, const Argument& field) {
  if (!field.shape.elements) return 0;
  return size_of(field.type) * elements_per_point(program, *field.shape.elements) /
         (field.shape.levels ? 1 : typical_levels);
}

double cycles_of(const Expr& value, const VectorUnit& unit) {
  if (value->op == Op::divide || value->op == Op::sqrt) return division_cycles_per_lane * unit.lanes;
  if (value->op == Op::math) return library_cycles_per_lane * unit.lanes;
  if (value->op != Op::load) return value->type == ValueType::integer && !value->on_data ? 0 : simple_cycles;
  const auto shift = ir::level_shift(value);
  if (!shift) return unit.lanes;
  return (*shift == 0 ? simple_cycles : awkward_load_cycles) +
         (value[0]->op == Op::neighbour ? awkward_load_cycles - simple_cycles : 0);
}

Cost cost_apart(const ir::Program& program, const std::vector<ir::Map>& maps, const VectorUnit& unit) {
  Cost cost;
  for (const ir::Map& map : maps) add_kernel(cost, program, {&map, 1}, unit);
  return cost;
}

Cost cost_tiled(const ir::Program& program, const std::vector<ir::Map>& maps, const VectorUnit& unit) {
  Cost cost;
  add_kernel(cost, program, maps, unit);
  return cost;
}

Cost cost_on_demand(const ir::Program& program, const std::vector<ir::Map>& maps, double repeats,
                    const OptimizerOptions& options) {
  const VectorUnit& unit = options.vector_unit;
  const double levels = has_few_levels(options) ? column_alignment : typical_levels;
  Cost cost = cost_tiled(program, maps, unit);
  Cost once;
  add_work(once, program, maps[0], unit);
  const double columns = elements_per_point(program, maps[0].kind);
  cost.operations += (repeats - 1) * once.operations;
  cost.cycles += (repeats - 1) * once.cycles + repeats * columns * cycles_for_each_demand / levels;
  return cost;
}

bool has_few_levels(const OptimizerOptions& options) {
  const Scalars& scalars = options.scalars;
  return scalars.contains(builtin::nlev) && scalars.at(builtin::nlev) > 4 * column_alignment &&
         scalars.at(builtin::vertical_end) - scalars.at(builtin::vertical_start) <= column_alignment;
}

FusionVerdict judge_fusion(const Cost& before, const Cost& after, const OptimizerOptions& options) {
  const std::string figures = fmt::format(
      "intensity {:.3f} -> {:.3f} operations a byte, {:.1f} -> {:.1f} bytes and {:.2f} -> {:.2f} estimated cycles a "
      "point, {} of {} registers",
      before.intensity(), after.intensity(), before.bytes, after.bytes, before.cycles, after.cycles, after.live_vectors,
      options.vector_unit.registers);
  if (options.fusion == Fusion::greedy) return {true, "yes, as it is legal: " + figures};
  // Sharing a value lowers the operation count and can lower intensity with it, which is no loss.
  const bool saves_traffic = after.bytes < before.bytes;
  if (!saves_traffic) return {false, "no, as it saves no traffic: " + figures};
  if (after.cycles <= before.cycles) return {true, "yes: " + figures};
  const bool spills = after.live_vectors > std::max(options.vector_unit.registers, before.live_vectors);
  return {false, fmt::format("no, as {} outweighs the traffic saved: {}",
                             spills ? "register pressure" : "the added work", figures)};
}

}  // namespace stencilbench::passes
