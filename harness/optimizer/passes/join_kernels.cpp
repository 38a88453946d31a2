#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

/// Tiles live on the threads' stacks, and must stay in the first two cache levels to be of use.
constexpr std::size_t most_steps_in_joined_tiles = 16;
/// With short columns there is room for more, as the physics schemes have.
constexpr int short_column = 256;
constexpr std::size_t most_short_steps_in_joined_tiles = 96;
constexpr std::size_t most_joined_maps = 24;

class KernelJoiner {
 public:
  KernelJoiner(Program& program, bool has_short_columns) : program_(program), has_short_columns_(has_short_columns) {
    for (std::size_t index = 0; index < program.maps.size(); ++index) {
      loads_.push_back(program.maps[index].loads());
      for (const ir::Expr& read : loads_.back()) last_reader_[read->name] = index;
    }
  }

  void run() {
    std::vector<ir::Map>& maps = program_.maps;
    for (std::size_t producer = 0, first = 0; producer < maps.size(); ++producer) {
      if (!maps[producer].joins_previous) first = producer;
      const std::optional<std::size_t> last = last_reader_of(maps[producer]);
      if (!last || program_.tile_local.contains(maps[producer].body[0].field)) continue;
      std::size_t end = *last + 1;
      while (end < maps.size() && maps[end].joins_previous) ++end;
      const std::optional<std::size_t> shared = steps_in_shared_tiles(first, end);
      if (!shared || !makes_room_for(*shared + maps[producer].body.size())) continue;
      for (std::size_t index = first + 1; index < end; ++index) maps[index].joins_previous = true;
      double saved = 0;
      for (const ir::Assignment& step : maps[producer].body) {
        program_.tile_local.insert(step.field);
        saved += moves_of_a_temporary * bytes_per_point(program_, program_.argument(step.field));
      }
      program_.note(fmt::format("the kernels that read {} become one, and keep it in a tile: {:.1f} bytes a point less",
                                maps[producer].name(), saved));
    }
  }

 private:
  /// Nothing unless the map computes only steps, and some map reads one.
  std::optional<std::size_t> last_reader_of(const ir::Map& map) const {
    std::optional<std::size_t> last;
    for (const ir::Assignment& step : map.body) {
      if (!program_.is_temporary(step.field)) return std::nullopt;
      if (last_reader_.contains(step.field)) last = std::max(last.value_or(0), last_reader_.at(step.field));
    }
    return last;
  }

  bool makes_room_for(std::size_t steps) {
    if (steps <= most_steps_in_joined_tiles) return true;
    if (!has_short_columns_ || steps > most_short_steps_in_joined_tiles) return false;
    program_.preconditions.most_levels = short_column;
    return true;
  }

  /// Nothing unless the maps [first, end) can pass a few columns at a time from one to the next.
  std::optional<std::size_t> steps_in_shared_tiles(std::size_t first, std::size_t end) const {
    if (end - first > most_joined_maps || program_.maps[first].call != program_.maps[end - 1].call) return std::nullopt;
    const auto maps = std::span(program_.maps).subspan(first, end - first);
    std::set<std::string> written;
    std::size_t steps = 0;
    bool at_front = true;
    for (const ir::Map& map : maps) {
      at_front &= map.on_demand && (map.joins_previous || &map == maps.data());
      if (map.on_demand ? !at_front : map.kind != maps.back().kind || !program_.has_elements(map)) return std::nullopt;
      for (const ir::Assignment& store : map.body) {
        if (!map.on_demand) written.insert(store.field);
        steps += program_.tile_local.count(store.field);
      }
    }
    for (std::size_t index = first; index < end; ++index) {
      for (const ir::Expr& read : loads_[index]) {
        if (written.contains(read->name) && (program_.maps[index].on_demand || !ir::in_own_column(read)))
          return std::nullopt;
      }
    }
    return steps;
  }

  Program& program_;
  bool has_short_columns_;
  std::vector<std::vector<ir::Expr>> loads_;
  std::map<std::string, std::size_t> last_reader_;
};

}  // namespace

Program join_kernels(Program program, const OptimizerOptions& options) {
  const auto nlev = options.scalars.find(builtin::nlev);
  KernelJoiner(program, nlev != options.scalars.end() && nlev->second <= short_column).run();
  return program;
}

}  // namespace stencilbench::passes
