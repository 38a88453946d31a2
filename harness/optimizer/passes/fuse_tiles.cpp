#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/neighbour_tiles.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// Tiles live on the threads' stacks, and must stay in the first two cache levels to be of use.
constexpr std::size_t most_tile_temporaries = 12;
constexpr std::size_t most_temporaries_on_demand = 6;

bool is_updated_by(const Program& program, const std::string& field, std::span<const ir::Map> maps) {
  return !program.is_temporary(field) &&
         std::any_of(maps.begin(), maps.end(), [&](const ir::Map& map) { return map.writes(field); });
}

/// For each field, the number of maps that read it. Moving them does not change that.
using ReaderCounts = std::map<std::string, std::size_t>;

ReaderCounts count_readers(std::span<const ir::Map> maps) {
  ReaderCounts counts;
  for (const ir::Map& map : maps) {
    for (const std::string& field : map.fields_read()) ++counts[field];
  }
  return counts;
}

/// The maps whose steps are read by the growing kernel alone, which are the only ones that can join it.
class JoinCandidates {
 public:
  explicit JoinCandidates(const Program& program) : in_program_(count_readers(program.maps)) {}

  void start_kernel(const ir::Map& last) {
    in_kernel_.clear();
    add_to_kernel(last);
  }
  void add_to_kernel(const ir::Map& map) {
    for (const std::string& field : map.fields_read()) ++in_kernel_[field];
  }
  bool includes(const ir::Map& map) const {
    const auto is_read = [&](const ir::Assignment& step) { return in_kernel_.contains(step.field); };
    if (std::none_of(map.body.begin(), map.body.end(), is_read)) return false;
    return std::all_of(map.body.begin(), map.body.end(), [&](const ir::Assignment& step) {
      // A scan reads its own steps.
      const std::size_t own = map.loads_of(step.field).empty() ? 0 : 1;
      return count_in(in_kernel_, step.field) + own == count_in(in_program_, step.field);
    });
  }

 private:
  static std::size_t count_in(const ReaderCounts& counts, const std::string& field) {
    return counts.contains(field) ? counts.at(field) : 0;
  }

  ReaderCounts in_program_;
  ReaderCounts in_kernel_;
};

/// Whether the candidate at `producer` can move down to the front of the kernel [first, end), and keep its results
/// there.
bool can_join(const Program& program, std::size_t producer, std::size_t first, std::size_t end, bool on_demand) {
  const ir::Map& map = program.maps[producer];
  if (!program.has_elements(map) || !program.has_elements(program.maps[first])) return false;
  if (!on_demand && map.kind != program.maps[first].kind) return false;
  for (const ir::Assignment& step : map.body) {
    if (!program.is_temporary(step.field)) return false;
    for (std::size_t reader = first; reader < end && !on_demand; ++reader) {
      if (!reads_only_own_column(program.maps[reader], step.field)) return false;
    }
  }
  const std::span<const ir::Map> maps(program.maps);
  const std::vector<ir::Expr> loads = map.loads();
  return std::none_of(loads.begin(), loads.end(), [&](const ir::Expr& read) {
    return is_updated_by(program, read->name, maps.subspan(producer, first - producer)) ||
           ((on_demand || !ir::in_own_column(read)) &&
            is_updated_by(program, read->name, maps.subspan(first, end - first)));
  });
}

/// Moves the map at `producer` to the front of the kernel that starts at `first`, which then starts one earlier.
ir::Map& join_kernel(Program& program, JoinCandidates& candidates, std::size_t producer, std::size_t& first) {
  const auto at = [&](std::size_t index) { return program.maps.begin() + static_cast<std::ptrdiff_t>(index); };
  std::rotate(at(producer), at(producer + 1), at(first));
  program.maps[first--].joins_previous = true;
  for (const ir::Assignment& step : program.maps[first].body) program.tile_local.insert(step.field);
  candidates.add_to_kernel(program.maps[first]);
  return program.maps[first];
}

std::vector<ir::Map> maps_between(const Program& program, std::size_t first, std::size_t end) {
  const auto maps = std::span(program.maps).subspan(first, end - first);
  return {maps.begin(), maps.end()};
}

/// Each of these two grows the kernel [first, end) backwards.
void add_column_stages(Program& program, JoinCandidates& candidates, std::size_t& first, std::size_t end,
                       const OptimizerOptions& options) {
  std::size_t temporaries = 0;
  for (std::size_t producer = first; producer-- > 0;) {
    if (program.maps[producer].call != program.maps[first].call) break;
    if (temporaries + program.maps[producer].body.size() <= most_tile_temporaries &&
        candidates.includes(program.maps[producer]) && can_join(program, producer, first, end, false))
      temporaries += join_kernel(program, candidates, producer, first).body.size();
  }
  if (temporaries == 0) return;
  const std::vector<ir::Map> stages = maps_between(program, first, end);
  std::string names;
  for (const ir::Map& stage : stages) names += (names.empty() ? "" : ", then ") + stage.name();
  program.note(fmt::format("one kernel over tiles of columns computes {}: {:.1f} -> {:.1f} bytes a point", names,
                           cost_apart(program, stages, options).bytes, cost_tiled(program, stages, options).bytes));
}

void add_stages_on_demand(Program& program, JoinCandidates& candidates, std::size_t& first, std::size_t end,
                          const OptimizerOptions& options) {
  std::size_t temporaries = 0;
  for (std::size_t producer = first; producer-- > 0;) {
    if (program.maps[producer].call != program.maps[first].call) break;
    const ir::Map& map = program.maps[producer];
    if (temporaries + map.body.size() > most_temporaries_on_demand || !candidates.includes(map) ||
        !can_join(program, producer, first, end, true))
      continue;
    std::vector<ir::Map> stages = maps_between(program, first, end);
    stages.insert(stages.begin(), map);
    const auto repeats = repeats_on_demand(program, stages, options);
    if (!repeats) continue;
    const auto reads_none = [&](const ir::Map& stage) {
      return std::ranges::none_of(stage.fields_read(), [&](const std::string& field) { return map.writes(field); });
    };
    stages.erase(std::remove_if(stages.begin() + 1, stages.end(), reads_none), stages.end());
    const FusionVerdict verdict =
        judge_fusion(cost_apart(program, stages, options), cost_on_demand(program, stages, *repeats, options), options);
    program.decisions.push_back(verdict.on(map.name() + " on demand for " + stages.back().name(),
                                           fmt::format(", each column {:.2f} times", *repeats)));
    if (!verdict.fuse) continue;
    temporaries += map.body.size();
    join_kernel(program, candidates, producer, first).on_demand = true;
  }
}

}  // namespace

Program fuse_tiles(Program program, const OptimizerOptions& options) {
  JoinCandidates candidates(program);
  for (std::size_t end = program.maps.size(); end > 0;) {
    std::size_t first = end - 1;
    candidates.start_kernel(program.maps[first]);
    add_column_stages(program, candidates, first, end, options);
    add_stages_on_demand(program, candidates, first, end, options);
    end = first;
  }
  return program;
}

}  // namespace stencilbench::passes
