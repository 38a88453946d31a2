#include "optimizer/passes/neighbour_tiles.hpp"

#include <algorithm>
#include <unordered_map>

namespace stencilbench::passes {
namespace {

using ir::Expr;

/// What grids in ICON's order give.
constexpr double usual_repeats = 1.4;
constexpr std::int64_t elements_tried = 4096;

/// Runs the cache over a stretch in the middle of the mesh.
double simulated_repeats(const std::set<Expr>& indices, const Mesh& mesh, ElementKind reader, ElementKind producer) {
  const std::int64_t columns_kept = Schedule().ring_columns - ring_reserve;
  const std::int64_t tried = std::min(elements_tried, mesh.counts[reader]);
  const std::int64_t first = (mesh.counts[reader] - tried) / 2;
  std::unordered_map<std::int64_t, std::int64_t> computed_at;
  std::int64_t computed = 0;
  for (std::int64_t element = first; element < first + tried; ++element) {
    for (const Expr& index : indices) {
      const auto [entry, added] = computed_at.try_emplace(element_reached(index, mesh, element));
      if (added || computed - entry->second > columns_kept) entry->second = computed++;
    }
  }
  return static_cast<double>(computed * mesh.counts[reader]) /
         static_cast<double>(std::max<std::int64_t>(tried * mesh.counts[producer], 1));
}

}  // namespace

std::int64_t element_reached(const Expr& index, const Mesh& mesh, std::int64_t from) {
  if (index->op != ir::Op::neighbour) return from;
  const std::int64_t row = element_reached(index[0], mesh, from);
  return row < 0 || mesh.table(index->table).empty() ? skip_value : mesh.neighbour(index->table, row, index->slot);
}

std::optional<double> repeats_on_demand(const ir::Program& program, const ir::Map& producer,
                                        const std::vector<ir::Map>& readers, const OptimizerOptions& options) {
  if (producer.order != ir::Order::parallel || !program.has_levels(producer) || readers.empty()) return std::nullopt;
  std::set<Expr> indices;
  for (const ir::Map& reader : readers) {
    std::set<std::pair<std::string, Expr>> columns;
    for (const Expr& read : reader.loads()) {
      if (producer.writes(read->name)) indices.insert(columns.emplace(read->name, read[0]).first->second);
    }
    if (reader.order != ir::Order::parallel || reader.on_demand || reader.kind != readers[0].kind ||
        std::ssize(columns) > ring_reserve)
      return std::nullopt;
  }
  if (options.mesh == nullptr) return usual_repeats;
  return simulated_repeats(indices, *options.mesh, readers[0].kind, producer.kind);
}

}  // namespace stencilbench::passes
