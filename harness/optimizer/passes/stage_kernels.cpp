#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "optimizer/ir/shared_tiles.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;

/// With fewer, a block would use too little of each cache line.
constexpr int fewest_columns_in_a_block = 8;
constexpr std::size_t most_stages = 12;

/// An int step has 32 bits, but arithmetic on ints has 64.
bool fits_in_a_step(const Expr& value) {
  return value->type != ValueType::integer || value->op == ir::Op::load || value->op == ir::Op::to_int;
}

/// Takes out of a scan what reads memory, but not the scan's own steps, so that all levels can do that at once.
class RecurrenceIsolator {
 public:
  RecurrenceIsolator(Program& program, const ir::Map& scan) : program_(program), scan_(scan), ahead_(scan) {
    ahead_.order = ir::Order::parallel;
    ahead_.body.clear();
    for (const Expr& value : ir::distinct_values(scan.roots())) {
      const auto has_operand_in = [&](const std::set<Expr>& values) {
        return std::ranges::any_of(value->operands, [&](const Expr& operand) { return values.contains(operand); });
      };
      const bool is_load = value->op == ir::Op::load;
      if ((is_load && scan.writes(value->name) && program.is_temporary(value->name)) || has_operand_in(recurrent_))
        recurrent_.insert(value);
      if ((is_load && value->on_level && !program.tile_local.contains(value->name)) || has_operand_in(from_memory_))
        from_memory_.insert(value);
    }
  }

  /// The map of those values, if there are any, and the rest of the scan.
  std::vector<ir::Map> split() {
    for (ir::Assignment& store : scan_.body) {
      store.value = rest_of(store.value);
      store.condition = rest_of(store.condition);
    }
    if (ahead_.body.empty()) return {scan_};
    return {ahead_, scan_};
  }

 private:
  Expr rest_of(const Expr& value) {
    if (!from_memory_.contains(value)) return value;
    Expr& rest = rests_[value];
    if (rest) return rest;
    if (!recurrent_.contains(value) && fits_in_a_step(value)) return rest = in_new_step(value);
    std::vector<Expr> operands;
    for (const Expr& operand : value->operands) operands.push_back(rest_of(operand));
    return rest = ir::with_operands(value, std::move(operands));
  }

  Expr in_new_step(const Expr& value) {
    Argument step = program_.argument(scan_.body[0].field);
    step.name = unused_name(program_, value->label.empty() ? step.name + "_term" : value->label + "_ahead");
    step.type = value->type;
    program_.arguments.push_back(step);
    program_.tile_local.insert(step.name);
    ahead_.body.push_back({step.name, value});
    return ir::load(step.name, step.type, ir::element(), 0, ir::level());
  }

  Program& program_;
  ir::Map scan_;
  ir::Map ahead_;
  std::set<Expr> recurrent_;
  std::set<Expr> from_memory_;
  std::map<Expr, Expr> rests_;
};

/// One past the last map that reads a step of the maps from `first` to there.
std::size_t end_of_readers(const Program& program, std::size_t first) {
  std::size_t end = first + 1;
  for (std::size_t index = first; index < end && end - first <= most_stages; ++index) {
    for (const ir::Assignment& step : program.maps[index].body) {
      if (!program.is_temporary(step.field)) continue;
      for (const std::size_t reader : readers_of(program, step.field)) end = std::max(end, reader + 1);
    }
  }
  return end;
}

bool can_be_stages(const Program& program, std::span<const ir::Map> maps) {
  const auto fits = [&](const ir::Map& map) {
    const auto is_local = [&](const ir::Assignment& store) {
      return std::ranges::all_of(maps, [&](const ir::Map& other) { return reads_only_own_column(other, store.field); });
    };
    return map.call == maps[0].call && map.kind == maps[0].kind && map.order != ir::Order::summed &&
           !map.joins_previous && program.has_elements(map) && program.has_levels(map) &&
           std::ranges::all_of(map.body, is_local);
  };
  return maps.size() > 1 && maps.size() <= most_stages && std::ranges::all_of(maps, fits);
}

/// The program with the maps [first, end) as one kernel, if their tiles fit.
std::optional<Program> with_stages(Program program, std::size_t first, std::size_t end, int nlev) {
  const auto begin = program.maps.begin() + static_cast<std::ptrdiff_t>(first);
  const std::span<ir::Map> maps(begin, end - first);
  for (const ir::Map& map : maps) {
    for (const ir::Assignment& step : map.body) {
      if (program.is_temporary(step.field)) program.tile_local.insert(step.field);
    }
  }
  std::vector<ir::Map> stages;
  for (const ir::Map& map : maps) {
    for (const ir::Map& part : map.is_scan() ? RecurrenceIsolator(program, map).split() : std::vector{map}) {
      stages.push_back(part);
      stages.back().joins_previous = stages.size() > 1;
    }
  }
  program.preconditions.most_levels = nlev;
  const int bytes = ir::SharedTiles(program, stages).bytes_of_a_column;
  if (!program.has_stages(stages) || bytes * fewest_columns_in_a_block > ir::most_shared_bytes) return std::nullopt;
  program.note(
      fmt::format("{} and its readers become the stages of one kernel, with {} bytes of shared memory a column",
                  maps[0].name(), bytes));
  program.maps.insert(program.maps.erase(begin, begin + std::ssize(maps)), stages.begin(), stages.end());
  return program;
}

}  // namespace

Program stage_kernels(Program program, const OptimizerOptions& options) {
  // Shared memory is sized when the code is compiled.
  if (!options.scalars.contains(builtin::nlev)) return program;
  const int nlev = static_cast<int>(options.scalars.at(builtin::nlev));
  for (std::size_t first = 0; first < program.maps.size(); ++first) {
    const std::size_t end = end_of_readers(program, first);
    if (!can_be_stages(program, std::span(program.maps).subspan(first, end - first))) continue;
    if (auto staged = with_stages(program, first, end, nlev)) program = std::move(*staged);
  }
  return program;
}

}  // namespace stencilbench::passes
