#include <set>

#include "optimizer/loops/cpu/prefetch_plan.hpp"
#include "optimizer/loops/cpu/ring.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

class PrefetchPlacer {
 public:
  PrefetchPlacer(Nest& nest, const ir::Map& map)
      : nest_(nest),
        map_(map),
        plan_(plan_prefetches(nest.program, nest.kernel, map)),
        cache_level_(nest.schedule.prefetch_cache_level) {}

  void place_in_scan(Block& of_columns) {
    Statement& levels = *loop_over(Axis::levels, of_columns);
    prepend(levels.body, next_tile_at(level_variable()));
    const Block first = next_tile_at(formula(map_.levels.begin) - 1);
    of_columns.insert(of_columns.begin() + (&levels - of_columns.data()), first.begin(), first.end());
  }

  void place_in_level_loops(Block& of_element) {
    for_each_statement(of_element, [&](Statement& statement) {
      if (const auto* together = statement.as<Together>()) statement.body = with_lines(*together->body, statement.body);
    });
  }

  Block for_element() {
    Block block;
    for (const auto& [array, element] : plan_.rows) {
      const Value start = nest_.array(array);
      block.emplace_back(Prefetch{start + nest_.offset(array.shape, formula(element), 0, 0), cache_level_});
    }
    // A prefetch into the first level does not lead the hardware to fetch the lines that follow.
    for (const auto& [own, level] : plan_.stray_levels)
      block.emplace_back(Prefetch{column(own.field, plan_.ahead, own.slot) + formula(level), 1});
    for (const PrefetchPlan::NeighbourColumns& columns : plan_.neighbour_columns) append(block, if_new(columns));
    for (const auto& [mask, columns] : plan_.masked_columns) {
      std::vector<Value> operands = {column(mask->name, plan_.ahead, mask->slot), range(map_.levels)};
      for (const auto& [field, slot] : columns) operands.push_back(column(field, plan_.ahead, slot));
      block.push_back(run(call("prefetch_where", {}, operands, {cache_level_})));
    }
    return block;
  }

 private:
  Block next_tile_at(const Value& level) {
    Block block;
    for (const std::string& field : plan_.next_tile) {
      const Value stride = nest_.element_stride(field);
      const Value next = nest_.array(field) + (nest_.element(map_) + lanes()) * stride;
      block.push_back(run(call("prefetch_share", {}, {next, stride, level}, {cache_level_})));
    }
    return block;
  }

  Block if_new(const PrefetchPlan::NeighbourColumns& columns) {
    const int history = nest_.schedule.prefetch_history;
    const Value recent =
        nest_.fresh(columns.levels.begin()->first.field + "_fetched", {.form = Form::pointer}, Varies::always);
    nest_.head.emplace_back(Allocate{recent, {history}});
    Block block;
    for (const ir::Expr& element : columns.elements) {
      const Value index = formula(element);
      block.emplace_back(If{call("is_new", {ValueType::boolean}, {recent, index}, {history})},
                         whole_columns(columns, index));
    }
    return block;
  }

  Block whole_columns(const PrefetchPlan::NeighbourColumns& columns, const Value& element) {
    Block block;
    std::set<const ir::Map*> producers;
    for (const auto& [at, levels] : columns.levels) {
      if (const ir::Map* producer = ir::producer_on_demand(nest_.kernel.maps, at.field)) {
        if (producers.insert(producer).second)
          block.push_back(run(invoke({}, ring_of(nest_, *producer).prefetch, {call("max", index_type, {element, 0})})));
        continue;
      }
      const Value offset = nest_.offset(nest_.program.argument(at.field).shape, element, at.slot, 0);
      block.push_back(
          run(call("prefetch_levels", {}, {nest_.array(at.field) + offset, range(levels)}, {cache_level_})));
    }
    return block;
  }

  /// Each line is fetched once: in the outermost branch that loads from it, or else before it is stored.
  Block with_lines(const ir::Body& body, const Block& stores) {
    const auto scopes = ir::scopes_of(body, ir::Branches::lazy);
    std::multimap<std::size_t, ir::Expr> loads;
    for (const ir::Expr& node : scopes.nodes()) {
      if (node->op == ir::Op::load && ir::level_shift(node)) loads.emplace(scopes.scope_of(node), node);
    }
    Block block;
    auto unfetched = plan_.lines;
    const auto fetch = [&](const PrefetchPlan::Access& access, const Value& beside) {
      const auto line = unfetched.extract(access);
      if (line.empty()) return;
      const auto& [field, element, slot] = access;
      const Value start = column(field, line.mapped().element, slot) + line.mapped().lead * nest_.element_stride(field);
      block.emplace_back(Prefetch{start + level_variable(), cache_level_, beside});
    };
    for (const auto& [scope, load] : loads) fetch({load->name, load[0], load->slot}, formula(load));
    for (std::size_t i = 0; i < body.size(); ++i) {
      if (is_prefetched(map_, body[i], nest_.schedule)) fetch({body[i].field, ir::element(), 0}, {});
      block.push_back(stores[i]);
    }
    return block;
  }

  Nest& nest_;
  const ir::Map& map_;
  PrefetchPlan plan_;
  int cache_level_;
};

}  // namespace

void place_prefetches(Nest& nest) {
  if (nest.schedule.prefetch_distance == 0) return;
  Block functions;
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    if (map.order == ir::Order::summed) return;
    PrefetchPlacer placer(nest, map);
    if (map.is_scan()) return placer.place_in_scan(elements.body);
    if (map.on_demand) {
      // Its readers call this for the elements that they will ask for.
      const Function fetch{ring_of(nest, map).prefetch, {nest.element(map)}};
      functions.push_back({fetch, {{Region{&map, "What " + map.name() + " will read"}, placer.for_element()}}});
      return;
    }
    placer.place_in_level_loops(elements.body);
    prepend(elements.body, placer.for_element());
  });
  prepend(nest.body, std::move(functions));
}

}  // namespace stencilbench::loops
