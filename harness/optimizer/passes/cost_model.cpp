#include "optimizer/passes/cost_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "optimizer/ir/ranges.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/pieces_of_call.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

/// Round figures for one core or unit, with all of them busy. Cycles are for one vector.
struct Rates {
  int lanes;
  double bytes_per_cycle;
  double load;
  /// What a load costs on top if it straddles two cache lines, and if it is at a neighbour.
  double shifted_load;
  double neighbour_load;
  /// A load whose lanes each have their own address.
  double gather;
  double division;
  double library_call;
  /// What is done once a column is spread over this many levels.
  double levels;
};

constexpr double simple_cycles = 0.5;
constexpr double store_cycles = 1;
constexpr double spill_cycles = 2;
/// Finding out that a column is missing, a mispredicted branch, and a call.
constexpr double cycles_for_each_demand = 60;
/// A ring that another ring reads also lengthens the chain of such branches by which columns are fetched.
constexpr double cycles_for_each_nested_demand = 360;
/// What a kernel costs however few its levels: on a CPU the misses that start a column, and on a GPU about a launch.
constexpr double cpu_cycles_for_each_column = 60;
constexpr double gpu_bytes_for_each_column = 64;
constexpr int levels_in_a_line = levels_contiguous.alignment;

Rates rates_of(const OptimizerOptions& options) {
  if (!options.gpu) {
    const CpuTuning& cpu = options.cpu_tuning;
    const int lanes = options.vector_unit.lanes;
    const double call = cpu.has_vector_math ? cpu.vector_math_cycles : cpu.library_call_cycles;
    return {lanes,        cpu.bytes_per_cycle, simple_cycles, 1, 1, 1.0 * lanes, cpu.division_cycles * lanes,
            call * lanes, typical_levels};
  }
  // In units of the time of two double operations on 32 lanes, which is a cycle of an SM or CU that is built for them.
  const GpuModel& model = options.gpu->model;
  const double bytes_per_cycle = 128 * model.peak_bytes_per_second / model.double_operations_per_second;
  const double memory = 13 / bytes_per_cycle;
  const double levels = options.gpu->levels_per_thread.value_or(model.levels_per_thread);
  return {32, bytes_per_cycle, 2 * memory, 0, 3 * memory, 8 * memory, 10, 30, levels};
}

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
  const auto is_vector = [](const Expr& value) { return value->on_level && is_floating(value->type); };
  int live = 0;
  int most = 0;
  for (const Expr& value : values) {
    for (const Expr& operand : value->operands) live -= --remaining_uses[operand] == 0 && is_vector(operand) ? 1 : 0;
    live += is_vector(value) ? 1 : 0;
    most = std::max(most, live);
  }
  return most;
}

void add_work(Cost& cost, const ir::Program& program, const ir::Map& map, const OptimizerOptions& options,
              double covered = 1) {
  const std::vector<Expr> values = ir::distinct_values(map.roots());
  const double points = covered * elements_per_point(program, map.kind);
  const int live = most_live_vectors(values);
  const Rates rates = rates_of(options);
  double cycles = store_cycles * static_cast<double>(map.body.size());
  if (!options.gpu) cycles += spill_cycles * std::max(0, live - options.vector_unit.registers);
  for (const Expr& value : values) {
    const double terms = value->on_summed_level ? typical_levels : 1;
    const double share = terms * (value->on_level ? 1 : value->on_element ? 1 / rates.levels : 0);
    if (is_floating(value->type) && !value->operands.empty() && value->op != Op::load)
      cost.operations += points * share;
    // On a CPU, a scan has one column in each lane, and so gathers; other maps compute column values as scalars.
    const bool gathers = !options.gpu && map.is_scan() && value->op == Op::load && !map.writes(value->name);
    if (value->on_level || options.gpu) {
      cycles += share * (gathers ? rates.gather : cycles_of(value, options));
    } else {
      cycles += share * rates.lanes * simple_cycles;
    }
  }
  const bool float_lanes = !options.gpu && std::none_of(values.begin(), values.end(), [](const Expr& value) {
    return value->on_level && value->type == ValueType::real;
  }) && is_narrow(map.body.empty() ? ValueType::real : map.body[0].value->type);
  cost.cycles += points * cycles / rates.lanes / (float_lanes ? 2 : 1);
  cost.live_vectors = std::max(cost.live_vectors, live);
}

/// The arrays in memory that one loop reads or writes.
int streams_of(const ir::Program& program, const ir::Map& map, const std::vector<Expr>& loads) {
  std::set<std::pair<std::string, int>> arrays;
  for (const Expr& load : loads) {
    if (load->on_level && load->on_element) arrays.emplace(load->name, load->slot);
  }
  if (program.has_levels(map)) {
    for (const ir::Assignment& store : map.body) arrays.emplace(store.field, 0);
  }
  return static_cast<int>(arrays.size());
}

/// The shares of all points that a kernel and each of its maps cover. Without the latter, each covers all.
struct Coverage {
  double of_kernel = 1;
  std::vector<double> of_maps;
};

void add_kernel(Cost& cost, const ir::Program& program, std::span<const ir::Map> maps, const OptimizerOptions& options,
                const Coverage& coverage = {}) {
  std::map<std::pair<std::string, int>, double> read;
  std::map<std::string, double> written;
  int streams = 0;
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const ir::Map& map = maps[i];
    if (map.body.empty()) continue;
    const double covered = coverage.of_maps.empty() ? 1 : coverage.of_maps[i];
    add_work(cost, program, map, options, covered);
    const std::vector<Expr> loads = map.loads();
    streams = std::max(streams, streams_of(program, map, loads));
    std::set<std::pair<std::string, int>> arrays;
    for (const Expr& load : loads) {
      if (arrays.emplace(load->name, load->slot).second) read[{load->name, load->slot}] += covered;
    }
    for (const ir::Assignment& assignment : map.body) written[assignment.field] += covered;
  }
  const auto traffic = [&](const std::string& name, double covered) {
    return bytes_per_point(program, program.argument(name)) * std::min(covered, coverage.of_kernel);
  };
  double bytes = 0;
  for (const auto& [name, covered] : written) {
    const bool temporary = program.is_temporary(name);
    const bool stays_in_tile = temporary && read.erase({name, 0}) > 0 && maps.size() > 1;
    // The line of a temporary is read before it is written.
    if (!stays_in_tile) bytes += traffic(name, covered) * (temporary ? 2 : 1);
  }
  for (const auto& [array, covered] : read) bytes += traffic(array.first, covered);
  cost.bytes += bytes;
  const double occupied = options.gpu ? gpu_occupancy(gpu_registers(maps.back(), false), *options.gpu) : 1;
  cost.occupancy = std::min(cost.occupancy, occupied);
  cost.streams = std::max(cost.streams, streams);
  const double crowding = options.gpu ? 1 : std::max(1.0 * streams / options.cpu_tuning.concurrent_streams, 1.0);
  cost.cycles += crowding * bytes / rates_of(options).bytes_per_cycle * least_occupancy /
                 std::clamp(occupied, 0.05, least_occupancy);
}

/// The domain stands for a program of one call.
double levels_written(const ir::Program& program, int call, const Scalars& scalars) {
  std::optional<double> most;
  for (const ir::Map& map : program.maps) {
    if (map.call == call && program.has_several_calls() && !map.body.empty() && program.has_levels(map) &&
        !writes_a_step(program, map))
      most = std::max(most.value_or(0), length_of(map.levels, scalars));
  }
  return most ? *most : length_of(program.domain_levels(), scalars);
}

double share_of_columns(const ir::Program& program, const ir::Map& map, const Scalars& scalars) {
  return length_of(map.elements, scalars) / std::max(length_of(program.all_elements(map.kind), scalars), 1.0);
}

/// Each map counts as its pieces, and as its own body for the rest of its region.
void add_kernel_of_call(Cost& cost, const ir::Program& program, std::span<const ir::Map> kernel,
                        const OptimizerOptions& options) {
  const ir::RangeAlgebra ranges(program);
  const double nlev = levels_of_call(options);
  const double fewest_levels = options.gpu ? 0 : std::min<double>(levels_in_a_line, nlev);
  std::vector<ir::Map> parts;
  Coverage coverage{0};
  for (const ir::Map& map : kernel) {
    const double levels =
        program.has_levels(map) ? std::max(length_of(map.levels, options.scalars), fewest_levels) : nlev;
    const double covered = share_of_columns(program, map, options.scalars) * levels / nlev;
    double rest = covered;
    if (map.order == ir::Order::parallel && program.has_levels(map)) {
      for (const auto& [piece, share] :
           pieces_of_call(map, ranges, options.scalars, options.gpu ? 1 : options.vector_unit.lanes)) {
        parts.emplace_back(map).body = piece.body;
        rest -= coverage.of_maps.emplace_back(covered * share);
      }
    }
    parts.push_back(map);
    coverage.of_maps.push_back(rest);
    coverage.of_kernel = std::max(coverage.of_kernel, covered);
  }
  add_kernel(cost, program, parts, options, coverage);
}

}  // namespace

double cycles_in_call(const ir::Program& program, const OptimizerOptions& options) {
  const bool is_known = is_call_known(program, options.scalars);
  const double for_each_column =
      options.gpu ? gpu_bytes_for_each_column / rates_of(options).bytes_per_cycle : cpu_cycles_for_each_column;
  Cost cost;
  for (const std::span<const ir::Map> kernel : program.kernels()) {
    is_known ? add_kernel_of_call(cost, program, kernel, options) : add_kernel(cost, program, kernel, options);
    const double columns = is_known && !options.gpu ? share_of_columns(program, kernel.back(), options.scalars) : 1;
    cost.cycles +=
        columns * elements_per_point(program, kernel.back().kind) * for_each_column / levels_of_call(options);
  }
  return cost.cycles;
}

double bytes_per_point(const ir::Program& program, const Argument& field) {
  if (!field.shape.elements) return 0;
  return size_of(field.type) * elements_per_point(program, *field.shape.elements) /
         (field.shape.levels ? 1 : typical_levels);
}

double cycles_of(const Expr& value, const OptimizerOptions& options) {
  const Rates rates = rates_of(options);
  if (value->op == Op::divide || value->op == Op::sqrt) return rates.division;
  if (value->op == Op::math) return rates.library_call;
  if (value->op != Op::load) return value->type == ValueType::integer && !value->on_data ? 0 : simple_cycles;
  const auto shift = ir::level_shift(value);
  if (!shift && value[1]->on_level) return rates.gather;
  return rates.load + (shift.value_or(0) == 0 ? 0 : rates.shifted_load) +
         (value[0]->op == Op::neighbour ? rates.neighbour_load : 0);
}

int gpu_registers(const ir::Map& map, bool hoisted) {
  constexpr int for_indices_and_addresses = 16;
  const std::vector<Expr> values = ir::distinct_values(map.roots());
  std::set<Expr> kept;
  for (const Expr& value : values) {
    for (const Expr& operand : value->operands) {
      if (value->on_level && !operand->on_level && operand->on_data) kept.insert(operand);
    }
  }
  int registers = for_indices_and_addresses + 2 * most_live_vectors(values);
  // An index stays live until its last load even if nothing is hoisted.
  for (const Expr& value : kept) registers += !is_floating(value->type) ? 1 : hoisted ? 2 : 0;
  return registers;
}

double gpu_occupancy(int registers, const GpuOptions& gpu) {
  return occupancy(gpu.model, {.registers = registers}, gpu.block_shape().threads());
}

Cost cost_apart(const ir::Program& program, const std::vector<ir::Map>& maps, const OptimizerOptions& options) {
  Cost cost;
  for (const ir::Map& map : maps) add_kernel(cost, program, {&map, 1}, options);
  return cost;
}

Cost cost_tiled(const ir::Program& program, const std::vector<ir::Map>& maps, const OptimizerOptions& options) {
  Cost cost;
  add_kernel(cost, program, maps, options);
  return cost;
}

Cost cost_on_demand(const ir::Program& program, const std::vector<ir::Map>& maps, double repeats,
                    const OptimizerOptions& options) {
  const double levels = uses_columns_sparsely(program, maps[0].call, options)
                            ? options.cpu_tuning.sparse_used_lines * levels_in_a_line
                            : typical_levels;
  Cost cost = cost_tiled(program, maps, options);
  Cost once;
  add_work(once, program, maps[0], options);
  const double columns = elements_per_point(program, maps[0].kind);
  // A column that is computed again has left the ring, and its inputs have to come back from the last cache.
  constexpr double last_cache_share = 0.25;
  for (const std::string& field : maps[0].fields_read())
    once.cycles +=
        last_cache_share * bytes_per_point(program, program.argument(field)) / rates_of(options).bytes_per_cycle;
  cost.operations += (repeats - 1) * once.operations;
  const bool is_nested = std::ranges::any_of(maps, &ir::Map::on_demand);
  const double demand = is_nested ? cycles_for_each_nested_demand : cycles_for_each_demand;
  cost.cycles += (repeats - 1) * once.cycles + repeats * columns * demand / levels;
  return cost;
}

double levels_of_call(const OptimizerOptions& options) {
  return options.scalars.contains(builtin::nlev) ? options.scalars.at(builtin::nlev) : typical_levels;
}

bool uses_columns_sparsely(const ir::Program& program, int call, const OptimizerOptions& options) {
  const Scalars& scalars = options.scalars;
  if (!scalars.contains(builtin::nlev)) return false;
  const double used = levels_written(program, call, scalars);
  return used <= options.cpu_tuning.sparse_used_lines * levels_in_a_line &&
         scalars.at(builtin::nlev) > options.cpu_tuning.sparse_column_lines * levels_in_a_line;
}

Decision FusionVerdict::on(const std::string& proposal, const std::string& estimate) const {
  Decision decision{
      .text = fmt::format("{}{}? {}", proposal, estimate, reason), .proposal = proposal, .accepted = fuse};
  if (cost) decision.figures = {{"bytes", cost->bytes}, {"cycles", cost->cycles}};
  return decision;
}

FusionVerdict judge_fusion(const Cost& before, const Cost& after, const OptimizerOptions& options) {
  const std::string pressure =
      options.gpu ? fmt::format("occupancy {:.0f}% -> {:.0f}%", 100 * before.occupancy, 100 * after.occupancy)
                  : fmt::format("{} of {} registers", after.live_vectors, options.vector_unit.registers);
  const std::string figures = fmt::format(
      "intensity {:.3f} -> {:.3f} operations a byte, {:.1f} -> {:.1f} bytes and {:.2f} -> {:.2f} estimated cycles a "
      "point, {}",
      before.intensity(), after.intensity(), before.bytes, after.bytes, before.cycles, after.cycles, pressure);
  if (options.fusion == Fusion::greedy) return {true, "yes, as it is legal: " + figures, after};
  // Sharing a value lowers the operation count and can lower intensity with it, which is no loss.
  const bool saves_traffic = after.bytes < before.bytes;
  if (!saves_traffic) return {false, "no, as it saves no traffic: " + figures, after};
  if (after.cycles <= before.cycles) return {true, "yes: " + figures, after};
  // A GPU's bytes are known, but what its gathers cost is a guess.
  constexpr double doubt_about_cycles = 1.1;
  if (options.gpu && 2 * after.bytes <= before.bytes && after.cycles <= doubt_about_cycles * before.cycles)
    return {true, "yes, as it halves the traffic for about the same cycles: " + figures, after};
  if (!options.gpu && after.streams > options.cpu_tuning.concurrent_streams)
    return {false, fmt::format("no, as one loop would have {} streams of memory: {}", after.streams, figures), after};
  const bool crowded = options.gpu ? after.occupancy < std::min(least_occupancy, before.occupancy)
                                   : after.live_vectors > std::max(options.vector_unit.registers, before.live_vectors);
  return {false,
          fmt::format("no, as {} outweighs the traffic saved: {}",
                      !crowded      ? "the added work"
                      : options.gpu ? "lost occupancy"
                                    : "register pressure",
                      figures),
          after};
}

}  // namespace stencilbench::passes
