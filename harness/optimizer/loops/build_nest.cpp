#include "optimizer/ir/arithmetic.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

Store store_to_field(const Nest& nest, const ir::Assignment& store) {
  const Value condition = ir::is_true(store.condition) ? Value() : formula(store.condition);
  return {formula(nest.own_point(store.field)), formula(store.value), condition, store.lazy && condition, store.field};
}

/// A CPU adds up every type in doubles, and a GPU adds up halves in floats.
Block sum_at_point(Nest& nest, const ir::Map& sum) {
  const ir::Assignment& step = sum.body[0];
  const ValueType type = nest.is_on_gpu() && is_narrow(step.value->type) ? ValueType::single : ValueType::real;
  const Value total = nest.fresh("total", {type}, Varies::always);
  const ir::Expr so_far = ir::load(total->name, type, ir::integer(0), 0, ir::integer(0));
  const Store add_term{total, formula(ir::make(sum.combination, {so_far, ir::cast(type, step.value)}))};
  const Loop terms{.index = summed_level_variable(), .range = range(0, nest.scalar(builtin::nlev))};
  return {Let{total, formula(ir::constant(type, ir::neutral_of(sum.combination))), true},
          Known{so_far, total},
          {terms, {{Together{}, {add_term}}}},
          {Together{}, {store_to_field(nest, {step.field, ir::cast(step.value->type, so_far)})}}};
}

Statement region_of(Nest& nest, const ir::Map& map) {
  Block work = map.order == ir::Order::summed ? sum_at_point(nest, map) : Block{stores_of(nest, map.body)};
  if (nest.program.has_levels(map)) {
    const bool upward = map.order == ir::Order::upward;
    work = {{Loop{.axis = Axis::levels, .index = level_variable(), .range = range(map.levels), .is_backward = upward},
             work}};
  }
  const std::string title = map.name() + (map.on_demand ? ", on demand: " : ": ") + ir::describe_region(map);
  return {Region{&map, title}, {{Loop{Axis::elements, nest.element(map), range(map.elements)}, work}}};
}

}  // namespace

Statement stores_of(const Nest& nest, const ir::Body& body) {
  Block stores;
  for (const ir::Assignment& store : body) stores.emplace_back(store_to_field(nest, store));
  return {Together{&body}, stores};
}

void build_nest(Nest& nest) {
  for (const ir::Map& map : nest.kernel.maps) nest.body.push_back(region_of(nest, map));
}

}  // namespace stencilbench::loops
