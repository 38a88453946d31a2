#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

void unroll_levels(Nest& nest) {
  const int vectors = nest.schedule.vectors_per_turn;
  if (vectors == 1) return;
  replace_each(nest.body, [&](Statement statement) {
    const Loop* loop = statement.as<Loop>();
    if (loop == nullptr || !loop->resumes) return only(std::move(statement));
    Statement unrolled = statement;
    unrolled.as<Loop>()->least_left = vectors * loop->step;
    for (int copy = 1; copy < vectors; ++copy) {
      unrolled.body.emplace_back(Store{loop->index, loop->index + loop->step});
      append(unrolled.body, statement.body);
    }
    return Block{unrolled, statement};
  });
}

}  // namespace stencilbench::loops
