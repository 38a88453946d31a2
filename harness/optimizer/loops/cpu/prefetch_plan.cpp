#include "optimizer/loops/cpu/prefetch_plan.hpp"

#include <algorithm>

#include "optimizer/ir/level_reads.hpp"
#include "optimizer/ir/ranges.hpp"
#include "optimizer/ir/streaming.hpp"

namespace stencilbench::loops {
namespace {

using ir::Expr;
using ir::Op;

class PrefetchPlanner {
 public:
  PrefetchPlanner(const ir::Program& program, const ir::Kernel& kernel, const ir::Map& map)
      : program_(program), maps_(kernel.maps), schedule_(kernel.schedule), map_(map) {}

  PrefetchPlan plan() {
    plan_.ahead = ahead(1);
    const std::vector<ir::LevelRead> reads = ir::level_reads(program_, map_);
    plan_neighbour_columns(reads);
    for (const ir::LevelRead& read : reads) {
      if (!program_.has_columns_in_memory(read.load->name) || !ir::in_own_column(read.load)) continue;
      read.masks.empty() ? plan_stray_levels(read) : plan_masked_column(read);
    }
    for (const auto& [at, read] : lines_before_) plan_.stray_levels.emplace(at.first, read.second);
    for (const auto& [field, position] : schedule_.prefetch_in_scans) {
      if (&maps_[position] == &map_) plan_.next_tile.push_back(field);
    }
    if (map_.on_demand) return plan_;
    plan_rows();
    for (const Expr& load : map_.loads()) plan_line({load->name, load->slot}, load[0]);
    for (const ir::Assignment& store : map_.body) plan_line({store.field}, ir::element());
    return plan_;
  }

 private:
  using Column = PrefetchPlan::Column;
  /// The array of each row, by its name and the element.
  using Rows = std::map<std::pair<std::string, Expr>, Argument>;

  Expr ahead(int lead) const {
    if (map_.on_demand) return ir::element();
    // A prefetch cannot fault, but the read of a table can.
    return ir::make(
        Op::min, {plus(ir::element(), std::int64_t{lead} * schedule_.prefetch_distance), plus(map_.elements.end, -1)});
  }

  Expr moved_ahead(const Expr& element, int lead) const { return ir::moved_to(element, ahead(lead), ir::level()); }

  void plan_neighbour_columns(const std::vector<ir::LevelRead>& reads) {
    struct Use {
      std::set<Expr> elements;
      ir::Range levels;
    };
    const ir::RangeAlgebra ranges(program_);
    std::map<Column, Use> uses;
    for (const ir::LevelRead& read : reads) {
      const Column column{read.load->name, read.load->slot};
      const bool on_demand = ir::producer_on_demand(maps_, column.field) != nullptr;
      if (!on_demand && (!program_.has_columns_in_memory(column.field) || !read.masks.empty())) continue;
      unmasked_.insert(column);
      Use& use = uses[column];
      use.levels = use.elements.empty() ? read.levels : ranges.hull(use.levels, read.levels);
      use.elements.insert(read.load[0]);
    }
    std::map<std::set<Expr>, std::map<Column, ir::Range>> read_alike;
    for (const auto& [column, use] : uses) {
      if (!map_.on_demand && program_.has_columns_in_memory(column.field) && use.elements == std::set{ir::element()})
        continue;
      read_alike[use.elements][column] = use.levels;
      fetched_before_loop_.insert(column);
    }
    for (const auto& [elements, levels] : read_alike) {
      PrefetchPlan::NeighbourColumns& group = plan_.neighbour_columns.emplace_back();
      group.levels = levels;
      for (const Expr& element : elements) group.elements.push_back(moved_ahead(element, 1));
    }
  }

  void plan_stray_levels(const ir::LevelRead& read) {
    const Column column{read.load->name, read.load->slot};
    if (fetched_before_loop_.contains(column)) return;
    if (read.load[1]->invariant()) plan_.stray_levels.emplace(column, read.load[1]);
    const std::int64_t shift = ir::level_shift(read.load).value_or(0);
    if (shift > 0) plan_.stray_levels.emplace(column, plus(read.levels.end, -1));
    // Of the reads at one level and a few before it, the first covers the line that the level loop would not fetch.
    if (shift < 0 && read.levels.begin != plus(map_.levels.begin, shift)) {
      const auto entry =
          lines_before_.try_emplace({column, plus(read.levels.begin, -shift)}, shift, read.levels.begin).first;
      if (shift < entry->second.first) entry->second = {shift, read.levels.begin};
    }
  }

  /// A mask that is a field's value at the map's own point costs next to nothing to test early.
  void plan_masked_column(const ir::LevelRead& read) {
    const Column column{read.load->name, read.load->slot};
    const auto mask = std::find_if(read.masks.begin(), read.masks.end(), [&](const Expr& test) {
      return test->op == Op::load && test->on_element && ir::in_own_column(test) && ir::level_shift(test) == 0 &&
             !program_.tile_local.contains(test->name);
    });
    if (mask == read.masks.end() || unmasked_.contains(column)) return;
    plan_.masked_columns[*mask].insert(column);
    fetched_before_loop_.insert(column);
  }

  void add_rows(const ir::Map& map, const Expr& at, Rows& rows) const {
    std::set<std::pair<const ir::Map*, Expr>> demands;
    for (const Expr& node : ir::distinct_values(map.roots())) {
      if ((node->op != Op::load && node->op != Op::neighbour) || !node[0]->on_element) continue;
      const Expr element = ir::moved_to(node[0], at, ir::level());
      // Finding a row two steps away would wait for memory itself.
      if (element->op == Op::neighbour && element[0]->op == Op::neighbour) continue;
      const Argument array = node->op == Op::neighbour ? table_argument(node->table) : program_.argument(node->name);
      if (const ir::Map* producer = ir::producer_on_demand(maps_, array.name)) {
        demands.emplace(producer, element);
      } else if (!array.shape.levels && !program_.tile_local.contains(array.name)) {
        rows.emplace(std::pair(array.name, element), array);
      }
    }
    for (const auto& [producer, element] : demands) add_rows(*producer, element, rows);
  }

  void plan_rows() {
    Rows rows;
    add_rows(map_, ir::element(), rows);
    for (const auto& [key, array] : rows) {
      const bool own = key.second->op == Op::element;
      const int lead = own ? schedule_.prefetch_own_row_lead : schedule_.prefetch_neighbour_row_lead;
      plan_.rows.push_back({array, moved_ahead(key.second, lead)});
    }
  }

  void plan_line(const Column& column, const Expr& element) {
    if (!program_.has_columns_in_memory(column.field) || fetched_before_loop_.contains(column)) return;
    const PrefetchPlan::Access access{column.field, element, column.slot};
    if (element->op != Op::element) {
      plan_.lines[access] = {moved_ahead(element, 1), 0};
    } else if (!schedule_.prefetch_in_scans.contains(column.field)) {
      const bool is_mask = std::any_of(plan_.masked_columns.begin(), plan_.masked_columns.end(),
                                       [&](const auto& entry) { return entry.first->name == column.field; });
      plan_.lines[access] = {element, is_mask ? schedule_.prefetch_mask_lead * schedule_.prefetch_distance
                                              : schedule_.prefetch_own_distance};
    }
  }

  const ir::Program& program_;
  std::span<const ir::Map> maps_;
  const Schedule& schedule_;
  const ir::Map& map_;
  PrefetchPlan plan_;
  /// Read somewhere without a condition on data.
  std::set<Column> unmasked_;
  std::set<Column> fetched_before_loop_;
  /// By the level at which reads of earlier levels start: the least shift, and the level that it reads.
  std::map<std::pair<Column, Expr>, std::pair<std::int64_t, Expr>> lines_before_;
};

}  // namespace

PrefetchPlan plan_prefetches(const ir::Program& program, const ir::Kernel& kernel, const ir::Map& map) {
  if (kernel.schedule.prefetch_distance == 0 || !program.has_levels(map)) return {};
  return PrefetchPlanner(program, kernel, map).plan();
}

bool is_prefetched(const ir::Map& map, const ir::Assignment& store, const Schedule& schedule) {
  return !store.condition->on_data && !ir::streams(map, store.field, schedule);
}

std::vector<Expr> product_prefetches(const ir::Program& program, const Schedule& schedule, const Expr& factor) {
  if (schedule.prefetch_distance == 0) return {};
  std::vector<Expr> loads = ir::distinct_loads({factor});
  std::erase_if(loads, [&](const Expr& load) {
    return !ir::in_own_column(load) || !ir::level_shift(load) || program.tile_local.contains(load->name);
  });
  return loads;
}

}  // namespace stencilbench::loops
