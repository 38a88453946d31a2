#include "optimizer/loops/gpu/tiling.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {

// The compiler issues loads together only where no branch lies between them, and a piece's body has fewer branches.
void branch_to_pieces(Nest& nest) {
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    if (map.pieces.empty()) return;
    Block ranges;
    Block choice;
    const auto is_in = [&](const Value& index, const ir::Range& bounds) {
      const Value own = nest.fresh("piece", range_type, Varies::never);
      ranges.emplace_back(Let{own, narrow_range(bounds)});
      return is_within(index, own);
    };
    for (const ir::LevelPiece& piece : map.pieces) {
      Value applies = is_in(level_variable(), piece.levels);
      if (piece.elements) applies = both(is_in(nest.element(map), *piece.elements), applies);
      choice.emplace_back(If{applies, !choice.empty()}, only(stores_of(nest, piece.body)));
    }
    Block& at_point = loop_over(Axis::levels, elements.body)->body;
    choice.emplace_back(If{formula(ir::boolean(true)), true}, std::move(at_point));
    at_point = std::move(choice);
    prepend(region.body, std::move(ranges));
  });
}

}  // namespace stencilbench::loops
