#include "optimizer/ir/shared_tiles.hpp"

#include <algorithm>
#include <vector>

namespace stencilbench::ir {
namespace {

/// A map has all values of a point before it stores any, so it may overwrite what it reads only there.
bool can_overwrite(const Program& program, std::span<const Map> rest, const std::string& step) {
  const Shape& shape = program.argument(step).shape;
  return !rest[0].writes(step) &&
         std::ranges::all_of(rest[0].loads_of(step), [&](const Expr& read) { return at_own_point(read, shape); }) &&
         std::ranges::all_of(rest.subspan(1), [&](const Map& map) { return map.loads_of(step).empty(); });
}

}  // namespace

SharedTiles::SharedTiles(const Program& program, std::span<const Map> kernel) {
  // For each buffer, the step that it now holds.
  std::vector<const Argument*> held;
  int past_nlev = 0;
  int bytes_of_a_point = 0;
  for (std::size_t stage = 0; stage < kernel.size(); ++stage) {
    for (const Assignment& store : kernel[stage].body) {
      if (!program.tile_local.contains(store.field)) continue;
      const Argument& step = program.argument(store.field);
      first_level = std::min(first_level, step.shape.levels->first);
      past_nlev = std::max(past_nlev, step.shape.levels->past_nlev);
      const auto free = std::ranges::find_if(held, [&](const Argument* other) {
        return other->type == step.type && can_overwrite(program, kernel.subspan(stage), other->name);
      });
      if (free != held.end()) {
        buffer_of[step.name] = buffer_of.at((*free)->name);
        *free = &step;
        continue;
      }
      buffer_of[step.name] = step.name;
      held.push_back(&step);
      bytes_of_a_point += static_cast<int>(size_of(step.type));
    }
  }
  levels = program.preconditions.most_levels.value() + past_nlev - first_level;
  bytes_of_a_column = levels * bytes_of_a_point;
}

}  // namespace stencilbench::ir
