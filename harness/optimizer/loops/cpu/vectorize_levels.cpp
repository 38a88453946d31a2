#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

void vectorize_levels(Nest& nest) {
  for_each_map(nest, [](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    Statement* levels = loop_over(Axis::levels, elements.body);
    if (levels == nullptr || map.is_scan()) return;
    Loop& loop = *levels->as<Loop>();
    loop.is_vector = true;
    loop.step = lanes();
    loop.first = call("vector_start", index_type, {begin_of(loop.range)});

    const Value live = variable("live", {ValueType::boolean, Form::number, true}, Varies::always);
    for (Statement& store : levels->body.back().body) store.as<Store>()->live = live;
    const Value here = call("counting", {.is_vector = true}, {loop.index});
    prepend(levels->body, {Let{live, call("inside", live->type, {here, loop.range})}});
  });
}

}  // namespace stencilbench::loops
