#include <algorithm>
#include <set>

#include "optimizer/ir/level_reads.hpp"
#include "optimizer/ir/ranges.hpp"
#include "optimizer/ir/streaming.hpp"
#include "optimizer/loops/cpu/buffers.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

using ir::Expr;
using ir::Op;

/// A field and a slot.
using Column = std::pair<std::string, int>;

/// A vector is loaded whatever its masks say, unless a branch skips that.
std::vector<ir::LevelRead> unmasked_outside_branches(std::vector<ir::LevelRead> reads, const ir::Body& body) {
  const auto scopes = ir::scopes_of(body, ir::Branches::lazy);
  std::set<Expr> always;
  for (const Expr& node : scopes.nodes()) {
    if (node->op == Op::load && scopes.scope_of(node) == 0) always.insert(node);
  }
  for (ir::LevelRead& read : reads) {
    if (always.contains(read.load)) read.masks.clear();
  }
  return reads;
}

/// Those of the vectors of the call that the map was cut for, if it was.
std::vector<ir::LevelRead> reads_to_fetch(const ir::Program& program, const ir::Map& map) {
  if (map.pieces.empty() || !map.pieces[0].in_call)
    return unmasked_outside_branches(ir::level_reads(program, map), map.body);
  std::vector<ir::LevelRead> reads;
  for (const auto* parts : {&map.pieces, &map.borders}) {
    for (const ir::LevelPiece& part : *parts) {
      const ir::Map alone{map.kind, map.elements, part.levels, map.order, part.body};
      for (ir::LevelRead read : unmasked_outside_branches(ir::level_reads(program, alone), part.body)) {
        const std::int64_t shift = ir::split_offset(read.load[1]).offset;
        // Where data picks the level, the line before is read too.
        const bool looks_back = read.load[1]->on_data && part.in_call->begin->value > 0;
        if (read.load[1]->on_level)
          read.levels = {plus(part.in_call->begin, looks_back ? shift - 1 : shift), plus(part.in_call->end, shift)};
        reads.push_back(std::move(read));
      }
    }
  }
  return reads;
}

/// Fetches for a parallel map what elements ahead of its own will read. One that runs on demand fetches for its own
/// element, and its readers call for that early.
class Prefetcher {
 public:
  Prefetcher(Nest& nest, const ir::Map& map)
      : nest_(nest), program_(nest.program), schedule_(nest.schedule), map_(map) {
    const std::vector<ir::LevelRead> reads = reads_to_fetch(program_, map_);
    find_neighbour_columns(reads);
    for (const ir::LevelRead& read : reads) {
      if (!program_.has_columns_in_memory(read.load->name) || !ir::in_own_column(read.load)) continue;
      read.masks.empty() ? find_stray_levels(read) : find_masked_column(read);
    }
    for (const auto& [at, read] : lines_before_) stray_levels_.emplace(at.first, read.second);
    std::erase_if(stray_levels_, [&](const auto& stray) {
      const bool is_in_column_before = stray.second->op == Op::constant && stray.second->value < 0;
      return is_in_column_before || std::ranges::any_of(reads, [&](const ir::LevelRead& read) {
               return comes_to(read, stray.first, stray.second);
             });
    });
  }

  Block before_level_loop() {
    Block block = fetch_rows();
    // A prefetch into the first level does not lead the hardware to fetch the lines that follow.
    for (const auto& [own, level] : stray_levels_)
      block.emplace_back(Prefetch{column(own.first, ahead(1), own.second) + formula(level), 1});
    for (const auto& [elements, columns] : read_alike_) append(block, fetch_if_new(elements, columns));
    for (const auto& [mask, columns] : behind_masks_) {
      std::vector<Value> operands = {column(mask->name, ahead(1), mask->slot), range(map_.levels)};
      for (const auto& [field, slot] : columns) operands.push_back(column(field, ahead(1), slot));
      block.push_back(run(call("prefetch_where", {}, operands, {schedule_.prefetch_cache_level})));
    }
    return block;
  }

  /// Each line is fetched once: in the outermost branch that loads from it, or else before it is stored, unless data
  /// decides that or it goes past the cache.
  Block with_lines(const ir::Body& body, const Block& stores) {
    const auto scopes = ir::scopes_of(body, ir::Branches::lazy);
    std::multimap<std::size_t, Expr> loads;
    for (const Expr& node : scopes.nodes()) {
      if (node->op == Op::load && ir::level_shift(node)) loads.emplace(scopes.scope_of(node), node);
    }
    Block block;
    std::set<std::pair<Column, Expr>> fetched;
    const auto fetch = [&](const Column& at, const Expr& element, const Value& beside) {
      const Value start = fetched.emplace(at, element).second ? column_ahead(at, element) : Value();
      if (start) block.emplace_back(Prefetch{start + level_variable(), schedule_.prefetch_cache_level, beside});
    };
    for (const auto& [scope, load] : loads) fetch({load->name, load->slot}, load[0], formula(load));
    for (std::size_t i = 0; i < body.size(); ++i) {
      if (!body[i].condition->on_data && !ir::streams(map_, body[i].field, schedule_))
        fetch({body[i].field, 0}, ir::element(), {});
      block.push_back(stores[i]);
    }
    return block;
  }

 private:
  /// The array of each row, by its name and the element.
  using Rows = std::map<std::pair<std::string, Expr>, Argument>;

  /// Whether the level loop is known to fetch that level of the column for this read.
  static bool comes_to(const ir::LevelRead& read, const Column& at, const Expr& level) {
    const std::optional<std::int64_t> shift = ir::level_shift(read.load);
    const auto is_known = [](const Expr& bound) { return bound->op == Op::constant; };
    if (!shift || at != Column{read.load->name, read.load->slot} || !ir::in_own_column(read.load) ||
        !read.masks.empty() || !is_known(level) || !is_known(read.levels.begin) || !is_known(read.levels.end))
      return false;
    const double moved = level->value + static_cast<double>(*shift);
    return read.levels.begin->value <= moved && moved < read.levels.end->value;
  }

  Expr ahead(int lead) const {
    if (map_.on_demand) return ir::element();
    // A prefetch cannot fault, but the read of a table can.
    return ir::make(
        Op::min, {plus(ir::element(), std::int64_t{lead} * schedule_.prefetch_distance), plus(map_.elements.end, -1)});
  }

  Value moved_ahead(const Expr& element, int lead) const {
    return formula(ir::moved_to(element, ahead(lead), ir::level()));
  }
  const ir::Map* producer_of(const std::string& field) const {
    return ir::producer_on_demand(nest_.kernel.maps, field);
  }

  void find_neighbour_columns(const std::vector<ir::LevelRead>& reads) {
    struct Use {
      std::set<Expr> elements;
      ir::Range levels;
    };
    const ir::RangeAlgebra ranges(program_);
    std::map<Column, Use> uses;
    for (const ir::LevelRead& read : reads) {
      const std::string& field = read.load->name;
      if (producer_of(field) == nullptr && (!program_.has_columns_in_memory(field) || !read.masks.empty())) continue;
      unmasked_.emplace(field, read.load->slot);
      Use& use = uses[{field, read.load->slot}];
      use.levels = use.elements.empty() ? read.levels : ranges.hull(use.levels, read.levels);
      use.elements.insert(read.load[0]);
    }
    for (const auto& [at, use] : uses) {
      if (!map_.on_demand && program_.has_columns_in_memory(at.first) && use.elements == std::set{ir::element()})
        continue;
      read_alike_[use.elements][at] = use.levels;
      fetched_before_loop_.insert(at);
    }
  }

  void find_stray_levels(const ir::LevelRead& read) {
    const Column at{read.load->name, read.load->slot};
    if (fetched_before_loop_.contains(at)) return;
    if (read.load[1]->invariant()) stray_levels_.emplace(at, read.load[1]);
    const std::int64_t shift = ir::level_shift(read.load).value_or(0);
    if (shift > 0) stray_levels_.emplace(at, plus(read.levels.end, -1));
    // Of the reads at one level and a few before it, the first covers the line that the level loop would not fetch.
    if (shift < 0 && read.levels.begin != plus(map_.levels.begin, shift)) {
      const auto entry =
          lines_before_.try_emplace({at, plus(read.levels.begin, -shift)}, shift, read.levels.begin).first;
      if (shift < entry->second.first) entry->second = {shift, read.levels.begin};
    }
  }

  /// A mask that is a field's value at the map's own point costs next to nothing to test early.
  void find_masked_column(const ir::LevelRead& read) {
    const Column at{read.load->name, read.load->slot};
    const auto mask = std::ranges::find_if(read.masks, [&](const Expr& test) {
      return test->op == Op::load && test->on_element && ir::in_own_column(test) && ir::level_shift(test) == 0 &&
             !program_.tile_local.contains(test->name);
    });
    if (mask == read.masks.end() || unmasked_.contains(at)) return;
    behind_masks_[*mask].insert(at);
    fetched_before_loop_.insert(at);
  }

  /// A map on demand reads its own rows of tables as it fetches, so only its readers can fetch those.
  void find_rows(const ir::Map& map, const Expr& at, Rows& rows) const {
    std::set<std::pair<const ir::Map*, Expr>> demands;
    for (const Expr& node : ir::distinct_values(map.roots())) {
      if ((node->op != Op::load && node->op != Op::neighbour) || !node[0]->on_element) continue;
      const Expr element = ir::moved_to(node[0], at, ir::level());
      // Finding a row two steps away would wait for memory itself.
      if (element->op == Op::neighbour && element[0]->op == Op::neighbour) continue;
      const bool is_table = node->op == Op::neighbour;
      const Argument array = is_table ? table_argument(node->table) : program_.argument(node->name);
      if (const ir::Map* producer = producer_of(array.name)) {
        if (&map == &map_) demands.emplace(producer, element);
      } else if (!array.shape.levels && !program_.tile_local.contains(array.name) &&
                 !(is_table && map_.on_demand && element->op == Op::element)) {
        rows.emplace(std::pair(array.name, element), array);
      }
    }
    for (const auto& [producer, element] : demands) find_rows(*producer, element, rows);
  }

  /// Of tables, and of fields without levels. They come earliest, since the other prefetches wait for them.
  Block fetch_rows() {
    Rows rows;
    find_rows(map_, ir::element(), rows);
    Block block;
    for (const auto& [key, array] : rows) {
      const int lead =
          key.second->op == Op::element ? schedule_.prefetch_own_row_lead : schedule_.prefetch_neighbour_row_lead;
      const Value start = nest_.array(array);
      block.emplace_back(Prefetch{start + nest_.offset(array.shape, moved_ahead(key.second, lead), 0, 0),
                                  schedule_.prefetch_cache_level});
    }
    return block;
  }

  /// Most neighbours were fetched a moment ago, so only the columns of new ones are, whole.
  Block fetch_if_new(const std::set<Expr>& elements, const std::map<Column, ir::Range>& columns) {
    const Value recent =
        nest_.fresh(columns.begin()->first.first + "_fetched", {.form = Form::pointer}, Varies::always);
    nest_.head.emplace_back(Allocate{recent, {schedule_.prefetch_history}});
    Block block;
    for (const Expr& element : elements) {
      const Value index = moved_ahead(element, 1);
      block.emplace_back(If{call("is_new", {ValueType::boolean}, {recent, index}, {schedule_.prefetch_history})},
                         fetch_whole(columns, index));
    }
    return block;
  }

  Block fetch_whole(const std::map<Column, ir::Range>& columns, const Value& element) {
    Block block;
    std::set<const ir::Map*> producers;
    for (const auto& [at, levels] : columns) {
      if (const ir::Map* producer = producer_of(at.first)) {
        if (producers.insert(producer).second)
          block.push_back(run(invoke({}, ring_of(nest_, *producer).prefetch, {call("max", index_type, {element, 0})})));
        continue;
      }
      const Value offset = nest_.offset(program_.argument(at.first).shape, element, at.second, 0);
      block.push_back(run(call("prefetch_levels", {}, {nest_.array(at.first) + offset, range(levels)},
                               {schedule_.prefetch_cache_level})));
    }
    return block;
  }

  /// What the level loop fetches for an access to this column, or null.
  Value column_ahead(const Column& at, const Expr& element) {
    const std::string& field = at.first;
    if (!program_.has_columns_in_memory(field) || fetched_before_loop_.contains(at)) return {};
    if (element->op != Op::element) return column(field, moved_ahead(element, 1)->formula, at.second);
    if (schedule_.prefetch_in_scans.contains(field)) return {};
    const bool is_mask =
        std::ranges::any_of(behind_masks_, [&](const auto& entry) { return entry.first->name == field; });
    const int lead =
        is_mask ? schedule_.prefetch_mask_lead * schedule_.prefetch_distance : schedule_.prefetch_own_distance;
    return column(field, element, at.second) + lead * nest_.element_stride(field);
  }

  Nest& nest_;
  const ir::Program& program_;
  const Schedule& schedule_;
  const ir::Map& map_;
  /// The columns that are read at the same neighbours, with their levels.
  std::map<std::set<Expr>, std::map<Column, ir::Range>> read_alike_;
  /// Levels that the level loop does not come to.
  std::set<std::pair<Column, Expr>> stray_levels_;
  /// By the load of a mask: what is fetched only where it will hold.
  std::map<Expr, std::set<Column>> behind_masks_;
  /// Read somewhere without a condition on data.
  std::set<Column> unmasked_;
  std::set<Column> fetched_before_loop_;
  /// By the level at which reads of earlier levels start: the least shift, and the level that it reads.
  std::map<std::pair<Column, Expr>, std::pair<std::int64_t, Expr>> lines_before_;
};

/// A scan across columns touches no memory itself, so at each level it fetches a line of its fields' next tile.
void fetch_next_tile(Nest& nest, const ir::Map& scan, Block& of_columns) {
  const auto at = [&](const Value& level) {
    Block block;
    for (const auto& [field, position] : nest.schedule.prefetch_in_scans) {
      if (&nest.kernel.maps[position] != &scan) continue;
      const Value stride = nest.element_stride(field);
      const Value next = nest.array(field) + (nest.element(scan) + lanes()) * stride;
      block.push_back(run(call("prefetch_share", {}, {next, stride, level}, {nest.schedule.prefetch_cache_level})));
    }
    return block;
  };
  Statement& levels = *loop_over(Axis::levels, of_columns);
  prepend(levels.body, at(level_variable()));
  const Block first = at(formula(scan.levels.begin) - 1);
  of_columns.insert(of_columns.begin() + (&levels - of_columns.data()), first.begin(), first.end());
}

}  // namespace

void place_prefetches(Nest& nest) {
  if (nest.schedule.prefetch_distance == 0) return;
  Block functions;
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    if (map.is_scan()) return fetch_next_tile(nest, map, elements.body);
    Block before;
    if (map.order == ir::Order::parallel && nest.program.has_levels(map)) {
      Prefetcher prefetcher(nest, map);
      for_each_statement(elements.body, [&](Statement& stores) {
        const auto* together = stores.as<Together>();
        if (together != nullptr && !map.on_demand) stores.body = prefetcher.with_lines(*together->body, stores.body);
      });
      before = prefetcher.before_level_loop();
    }
    if (!map.on_demand) return prepend(elements.body, before);
    const Function fetch{ring_of(nest, map).prefetch, {nest.element(map)}};
    functions.push_back({fetch, {{Region{&map, "What " + map.name() + " will read"}, before}}});
  });
  prepend(nest.body, std::move(functions));
}

}  // namespace stencilbench::loops
