#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "optimizer/ir/program.hpp"

namespace stencilbench::loops {

/// Every prefetch of one map on a CPU. Elements are those that are fetched, which lie ahead of the map's own.
struct PrefetchPlan {
  struct Column {
    std::string field;
    int slot = 0;

    auto operator<=>(const Column&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };
  /// Of a table, or of a field without levels. They come earliest, since the other prefetches wait for them.
  struct Row {
    Argument array;
    ir::Expr element;
  };
  /// Columns that are read at the same neighbours. Most were fetched a moment ago, so only new ones are, whole.
  struct NeighbourColumns {
    std::vector<ir::Expr> elements;
    std::map<Column, ir::Range> levels;
  };
  /// The line at the loop's level, in the column that lies `lead` elements past the element.
  struct Line {
    ir::Expr element;
    int lead = 0;
  };
  /// A field, an element and a slot, as a load or a store names them.
  using Access = std::tuple<std::string, ir::Expr, int>;

  // Before the level loop.
  std::vector<Row> rows;
  std::vector<NeighbourColumns> neighbour_columns;
  /// The element of the two below.
  ir::Expr ahead;
  /// Levels that the level loop does not come to.
  std::set<std::pair<Column, ir::Expr>> stray_levels;
  /// By the load of a mask: what lies behind it, and is fetched only where it will hold.
  std::map<ir::Expr, std::set<Column>> masked_columns;

  // In the level loop.
  std::map<Access, Line> lines;
  /// A scan across columns fetches a line of each of these fields' next tile at each level.
  std::vector<std::string> next_tile;
};

/// For a map that runs on demand the elements are its own, and its readers call for them early.
PrefetchPlan plan_prefetches(const ir::Program& program, const ir::Kernel& kernel, const ir::Map& map);

/// Whether a store's line is worth fetching: no data decides whether it is written, and it goes through the cache.
bool is_prefetched(const ir::Map& map, const ir::Assignment& store, const Schedule& schedule);

/// The loads to fetch ahead among those of the factor that a matrix product takes from each column.
std::vector<ir::Expr> product_prefetches(const ir::Program& program, const Schedule& schedule, const ir::Expr& factor);

}  // namespace stencilbench::loops
