#include "optimizer/passes/neighbour_tiles.hpp"

#include <algorithm>
#include <unordered_map>

namespace stencilbench::passes {
namespace {

using ir::Expr;

/// What grids in ICON's order give.
constexpr double usual_repeats = 1.4;
constexpr std::int64_t elements_tried = 4096;

/// The elements at which a map reads the steps of another.
std::set<Expr> elements_read(const ir::Map& reader, const ir::Map& producer) {
  std::set<Expr> indices;
  for (const Expr& read : reader.loads()) {
    if (producer.writes(read->name)) indices.insert(read[0]);
  }
  return indices;
}

/// Runs the rings of a kernel over a stretch in the middle of the mesh.
class RingSimulation {
 public:
  /// The first map is on demand, whatever it says.
  RingSimulation(std::span<const ir::Map> maps, const Mesh& mesh) : maps_(maps), mesh_(mesh), states_(maps.size()) {
    for (std::size_t reader = 1; reader < maps.size(); ++reader) {
      for (std::size_t ring = reader; ring-- > 0;) {
        if (!is_ring(ring)) continue;
        for (const Expr& index : elements_read(maps[reader], maps[ring]))
          states_[reader].demands.emplace_back(ring, index);
      }
    }
  }

  double repeats_of_first() {
    const std::int64_t readers = mesh_.counts[maps_.back().kind];
    const std::int64_t tried = std::min(elements_tried, readers);
    const std::int64_t first = (readers - tried) / 2;
    for (std::int64_t element = first; element < first + tried; ++element) {
      for (std::size_t map = 0; map < maps_.size(); ++map) {
        if (!is_ring(map)) compute(map, element);
      }
    }
    return static_cast<double>(states_[0].computed * readers) /
           static_cast<double>(std::max<std::int64_t>(tried * mesh_.counts[maps_[0].kind], 1));
  }

 private:
  struct State {
    std::vector<std::pair<std::size_t, Expr>> demands;
    std::unordered_map<std::int64_t, std::int64_t> computed_at;
    std::int64_t computed = 0;
  };

  bool is_ring(std::size_t map) const { return map == 0 || maps_[map].on_demand; }

  void compute(std::size_t map, std::int64_t element) {
    for (const auto& [position, index] : states_[map].demands) {
      State& ring = states_[position];
      const std::int64_t column = std::max<std::int64_t>(element_reached(index, mesh_, element), 0);
      const auto [entry, added] = ring.computed_at.try_emplace(column);
      if (!added && ring.computed - entry->second <= columns_kept_) continue;
      entry->second = ring.computed++;
      compute(position, column);
    }
  }

  std::span<const ir::Map> maps_;
  const Mesh& mesh_;
  std::vector<State> states_;
  std::int64_t columns_kept_ = Schedule().ring_columns - ring_reserve;
};

}  // namespace

std::int64_t element_reached(const Expr& index, const Mesh& mesh, std::int64_t from) {
  if (index->op != ir::Op::neighbour) return from;
  const std::int64_t row = element_reached(index[0], mesh, from);
  return row < 0 || mesh.table(index->table).empty() ? skip_value : mesh.neighbour(index->table, row, index->slot);
}

std::optional<double> repeats_on_demand(const ir::Program& program, std::span<const ir::Map> maps,
                                        const OptimizerOptions& options) {
  const ir::Map& producer = maps.front();
  if (producer.order != ir::Order::parallel || !program.has_levels(producer) || maps.size() == 1) return std::nullopt;
  bool is_nested = false;
  for (const ir::Map& reader : maps.subspan(1)) {
    const std::size_t columns = elements_read(reader, producer).size();
    if (columns == 0) continue;
    if (reader.order != ir::Order::parallel || (!reader.on_demand && reader.kind != maps.back().kind) ||
        columns > ring_reserve)
      return std::nullopt;
    is_nested |= reader.on_demand;
  }
  if (options.mesh == nullptr) return is_nested ? usual_repeats * usual_repeats : usual_repeats;
  return RingSimulation(maps, *options.mesh).repeats_of_first();
}

}  // namespace stencilbench::passes
