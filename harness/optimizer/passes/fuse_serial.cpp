#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/neighbour_tiles.hpp"
#include "optimizer/passes/passes.hpp"

#include "support/text.hpp"

namespace stencilbench::passes {
namespace {

/// A step's map and its readers, as they are and as they would be with the step inlined.
struct Proposal {
  std::vector<ir::Map> before;
  std::vector<ir::Map> after;
  /// The most points at which one reader reads the step, each of which is a copy of its work.
  std::size_t copies = 0;
  bool column_local = true;
  bool fits = true;
};

Proposal propose(const Program& program, const ir::Map& producer, const ir::Assignment& step,
                 const std::vector<std::size_t>& readers) {
  constexpr std::size_t most_copied_values = 20000;
  Proposal proposal{{producer}};
  for (const std::size_t index : readers) {
    const ir::Map& reader = program.maps[index];
    const std::size_t copies = reader.loads_of(step.field).size();
    proposal.copies = std::max(proposal.copies, copies);
    proposal.column_local &= reads_only_own_column(reader, step.field);
    proposal.fits &= copies * ir::all_nodes({step.value}).size() <= most_copied_values;
    if (!proposal.fits) return proposal;
    proposal.before.push_back(reader);
    proposal.after.push_back(with_step_inlined(reader, step));
    proposal.fits &= !is_oversized(proposal.after.back());
  }
  return proposal;
}

FusionVerdict judge(const Program& program, const Proposal& proposal, const ir::Map& rest,
                    const OptimizerOptions& options) {
  if (!proposal.fits) return {false, "no, as the kernel would grow too large"};
  std::vector<ir::Map> after = proposal.after;
  if (!rest.body.empty()) after.insert(after.begin(), rest);
  std::erase_if(after, [](const ir::Map& map) { return map.body.empty(); });
  FusionVerdict verdict =
      judge_fusion(cost_apart(program, proposal.before, options), cost_apart(program, after, options), options);
  if (!verdict.fuse || options.fusion == Fusion::greedy || options.gpu || options.without.contains("tile-fusion"))
    return verdict;
  const auto repeats = proposal.column_local ? 1 : repeats_on_demand(program, proposal.before, options);
  if (!repeats) return verdict;
  constexpr double cycles_to_start_and_end_a_loop = 80;
  const double own_loop = rest.body.empty() ? cycles_to_start_and_end_a_loop / typical_levels : 0;
  const double in_tile = proposal.column_local ? cost_tiled(program, proposal.before, options).cycles + own_loop
                                               : cost_on_demand(program, proposal.before, *repeats, options).cycles;
  const double recomputed = cost_tiled(program, after, options).cycles;
  if (recomputed <= in_tile) return verdict;
  return {false,
          fmt::format("no, as a tile is cheaper: {:.2f} against {:.2f} estimated cycles a point", in_tile, recomputed)};
}

/// A GPU has no cache that lasts through a scan, so a reader after it would fetch all that the step reads once more.
/// Kept, the step lies in shared memory if there is room.
bool is_worth_keeping_past_a_scan(const Program& program, const ir::Assignment& step,
                                  const std::vector<std::size_t>& readers) {
  const std::set<std::string> sources = ir::Map{.body = {step}}.fields_read();
  const auto has_columns = [&](const std::string& name) { return program.has_columns_in_memory(name); };
  return readers.size() > 1 && program.maps[readers[0]].is_scan() &&
         std::ranges::count_if(sources, has_columns) > moves_of_a_temporary + 1;
}

void consider(Program& program, ReaderIndex& index, const Overwrites& overwrites, std::size_t producer,
              const ir::Assignment& step, bool at_neighbours, const OptimizerOptions& options) {
  const std::vector<std::size_t> readers = index.of(step.field);
  const auto is_local = [&](std::size_t reader) { return reads_only_own_column(program.maps[reader], step.field); };
  if (at_neighbours == std::all_of(readers.begin(), readers.end(), is_local)) return;
  ir::Map rest = program.maps[producer];
  if (!readers.empty() && program.maps[readers.back()].call > overwrites.last_call_for(rest))
    return program.note(fmt::format("{} stays: it is still read when what it reads has been overwritten", step.field));
  if (options.gpu && options.fusion == Fusion::on && !options.without.contains("tile-fusion") &&
      is_worth_keeping_past_a_scan(program, step, readers))
    return program.note(fmt::format("{} stays: it is read in a scan and after it, and reads many fields", step.field));
  std::erase_if(rest.body, [&](const ir::Assignment& assignment) { return assignment.field == step.field; });
  Proposal proposal = propose(program, program.maps[producer], step, readers);
  const FusionVerdict verdict = judge(program, proposal, rest, options);

  std::vector<std::string> names;
  names.reserve(readers.size());
  for (const std::size_t reader : readers) names.push_back(program.maps[reader].name());
  const std::string how = proposal.copies > 1 || !proposal.column_local
                              ? fmt::format(", recomputed at {}", counted(proposal.copies, "point"))
                              : "";
  if (!readers.empty()) program.decisions.push_back(verdict.on(step.field + " into " + join(names, " and "), how));
  if (!verdict.fuse && !readers.empty()) return;
  program.maps[producer] = rest;
  for (std::size_t i = 0; i < readers.size(); ++i) program.maps[readers[i]] = std::move(proposal.after[i]);
  index.inherit_reads(readers, step);
}

}  // namespace

Program fuse_serial(Program program, const OptimizerOptions& options) {
  ReaderIndex index(program);
  const Overwrites overwrites(program);
  // A step that neighbours read is judged once its whole work is known, and otherwise each against its final readers.
  for (const bool at_neighbours : {false, true}) {
    for (std::size_t producer = program.maps.size(); producer-- > 0;) {
      if (program.maps[producer].order != ir::Order::parallel) continue;
      for (const ir::Assignment& step : ir::Body(program.maps[producer].body)) {
        if (program.is_temporary(step.field))
          consider(program, index, overwrites, producer, step, at_neighbours, options);
      }
    }
  }
  remove_leftovers(program);
  return program;
}

}  // namespace stencilbench::passes
