#include "optimizer/loops/cpu/buffers.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// The threads share the transposing.
Statement pack_matrix(Nest& nest, const ir::Map& sum) {
  const Argument& packed = nest.program.argument(sum.product->packed);
  const Value m = summed_level_variable();
  const Value k = level_variable();
  const Value entries = nest.array(packed);
  const Store entry{read(entries, nest.offset(packed.shape, m, 0, k)), formula(sum.product->matrix)};
  const Statement row{Loop{.index = k, .range = range(sum.levels)}, {{Together{}, {entry}}}};
  return {Region{&sum, "The matrix of " + sum.name() + ", transposed"},
          {Let{part_variable(), my_part(range(0, nest.scalar(builtin::nlev)))},
           {Loop{.index = m, .range = part_variable()}, {row}}}};
}

/// The column's factor runs along the lanes, with k in place of m.
Statement store_factors(Nest& nest, const ir::Map& sum, const Value& to) {
  const ir::Expr factor = ir::Rewriter(
      [](const ir::Expr& node) { return node->op == ir::Op::summed_level ? ir::level() : node; })(sum.product->column);
  const Schedule& schedule = nest.schedule;
  const Value k = level_variable();
  Block stores;
  for (const ir::Expr& load : ir::distinct_loads({factor})) {
    if (schedule.prefetch_distance == 0 || !ir::in_own_column(load) || !ir::level_shift(load) ||
        nest.program.tile_local.contains(load->name))
      continue;
    const Value ahead =
        std::int64_t{schedule.prefetch_product_blocks} * schedule.product_columns * nest.element_stride(load->name);
    stores.emplace_back(Prefetch{column(load->name, load[0], load->slot) + ahead + k, schedule.prefetch_cache_level});
  }
  stores.emplace_back(Store{read(to, formula(ir::level())), formula(factor)});
  const Value terms = range(0, nest.scalar(builtin::nlev));
  return {Loop{.axis = Axis::levels, .index = k, .range = terms, .step = lanes(), .is_vector = true},
          {{Together{}, stores}}};
}

Statement multiply_blocks(Nest& nest, const ir::Map& sum) {
  const int columns = nest.schedule.product_columns;
  const std::string& step = sum.body[0].field;
  const Argument& packed = nest.program.argument(sum.product->packed);
  const Value stride = nest.padded_extent({.levels = LevelExtent{}});
  const Value factors = nest.fresh(step + "_factors", {packed.type, Form::pointer}, Varies::never);
  nest.head.emplace_back(Allocate{factors, {columns * stride}});

  const Value first = nest.fresh("first", index_type, Varies::with_element);
  const Value element = nest.element(sum);
  const Value end = end_of(part_variable());
  const Value product = call("multiply", {},
                             {call("rows_of", object_type, {nest.array(packed), nest.padded_extent(packed.shape)}),
                              call("rows_of", object_type, {factors, stride}), nest.scalar(builtin::nlev),
                              range(sum.levels), column(step), nest.element_stride(step), end - first},
                             {columns, nest.schedule.product_vectors});
  return {Loop{.index = first, .range = part_variable(), .step = columns},
          {{Loop{Axis::elements, element, range(first, least(first + columns, end))},
            {store_factors(nest, sum, factors + (element - first) * stride)}},
           Let{element, first},
           run(product)}};
}

}  // namespace

void multiply_in_registers(Nest& nest) {
  Block packing;
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    if (!map.product) return;
    append(packing, {pack_matrix(nest, map), Barrier{}});
    elements = multiply_blocks(nest, map);
  });
  prepend(nest.body, std::move(packing));
}

}  // namespace stencilbench::loops
