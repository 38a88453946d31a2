#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

// The map's own loop goes on where a piece's has ended, and does the vectors that lie in no piece.
void split_pieces(Nest& nest) {
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    Statement* levels = loop_over(Axis::levels, elements.body);
    if (levels == nullptr || map.order != ir::Order::parallel || map.pieces.empty()) return;
    const Value k = level_variable();
    Block ranges;
    Block pieces;
    for (const ir::LevelPiece& piece : map.pieces) {
      const Value own = nest.fresh("piece", range_type, Varies::with_element);
      ranges.emplace_back(Let{own, range(piece.levels)});
      Value applies = call("fits", {ValueType::boolean}, {k, own});
      if (piece.elements) {
        const Value in_zone = call("contains", {ValueType::boolean}, {range(*piece.elements), nest.element(map)});
        applies = both(hinted(in_zone, "in_zone", true), applies);
      }
      const Loop whole_vectors{.axis = Axis::levels,
                               .index = k,
                               .range = own,
                               .step = lanes(),
                               .resumes = true,
                               .least_left = lanes(),
                               .is_vector = true};
      pieces.push_back({If{applies}, {{whole_vectors, {stores_of(nest, piece.body)}}, Continue{}}});
    }
    prepend(levels->body, std::move(pieces));
    levels->as<Loop>()->step = {};
    levels->body.emplace_back(Store{k, k + lanes()});
    prepend(region.body, std::move(ranges));
  });
}

}  // namespace stencilbench::loops
