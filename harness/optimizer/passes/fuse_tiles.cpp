#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// Tiles live on the threads' stacks, and must stay in the first two cache levels to be of use.
constexpr std::size_t most_tile_temporaries = 12;

bool is_updated_by(const Program& program, const std::string& field, std::span<const ir::Map> maps) {
  return !program.is_temporary(field) &&
         std::any_of(maps.begin(), maps.end(), [&](const ir::Map& map) { return map.writes(field); });
}

/// Whether the map at `producer` can move down to the front of the kernel [first, end), and keep its results there.
bool can_join(const Program& program, std::size_t producer, std::size_t first, std::size_t end) {
  const ir::Map& map = program.maps[producer];
  if (map.kind != program.maps[first].kind) return false;
  for (const ir::Assignment& step : map.body) {
    if (!program.is_temporary(step.field)) return false;
    for (const std::size_t reader : readers_of(program, step.field)) {
      const bool in_kernel = reader >= first && reader < end && reads_only_own_column(program.maps[reader], step.field);
      if (reader != producer && !in_kernel) return false;
    }
  }
  const std::span<const ir::Map> maps(program.maps);
  const std::vector<ir::Expr> loads = map.loads();
  return std::none_of(loads.begin(), loads.end(), [&](const ir::Expr& read) {
    return is_updated_by(program, read->name, maps.subspan(producer, first - producer)) ||
           (!ir::in_own_column(read) && is_updated_by(program, read->name, maps.subspan(first, end - first)));
  });
}

/// Grows the kernel that ends at `end` backwards, and returns where it starts.
std::size_t grow_kernel(Program& program, std::size_t end, const OptimizerOptions& options) {
  std::vector<ir::Map>& maps = program.maps;
  const auto at = [&](std::size_t index) { return maps.begin() + static_cast<std::ptrdiff_t>(index); };
  std::size_t first = end - 1;
  std::size_t temporaries = 0;
  for (std::size_t producer = first; producer-- > 0;) {
    if (temporaries + maps[producer].body.size() > most_tile_temporaries || !can_join(program, producer, first, end))
      continue;
    std::rotate(at(producer), at(producer + 1), at(first));
    maps[first--].joins_previous = true;
    temporaries += maps[first].body.size();
    for (const ir::Assignment& step : maps[first].body) program.tile_local.insert(step.field);
  }
  if (temporaries == 0) return first;
  const std::vector<ir::Map> stages(at(first), at(end));
  std::string names;
  for (const ir::Map& stage : stages) names += (names.empty() ? "" : ", then ") + stage.name();
  program.note(fmt::format("one kernel over tiles of columns computes {}: {:.1f} -> {:.1f} bytes a point", names,
                           cost_apart(program, stages, options.vector_unit).bytes,
                           cost_tiled(program, stages, options.vector_unit).bytes));
  return first;
}

}  // namespace

Program fuse_tiles(Program program, const OptimizerOptions& options) {
  for (std::size_t end = program.maps.size(); end > 0;) end = grow_kernel(program, end, options);
  return program;
}

}  // namespace stencilbench::passes
