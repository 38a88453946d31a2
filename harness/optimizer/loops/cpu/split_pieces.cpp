#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// The test of the levels, after that of the piece's elements.
Value in_zone_and(Nest& nest, const ir::Map& map, const ir::LevelPiece& piece, const Value& of_levels) {
  if (!piece.elements) return of_levels;
  const Value in_zone = call("contains", {ValueType::boolean}, {range(*piece.elements), nest.element(map)});
  return both(hinted(in_zone, "in_zone", true), of_levels);
}

}  // namespace

// The map's own loop goes on where a piece's has ended, and does the vectors that lie in no piece and no border.
void split_pieces(Nest& nest) {
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    Statement* levels = loop_over(Axis::levels, elements.body);
    if (levels == nullptr || (map.pieces.empty() && map.borders.empty())) return;
    const Value k = level_variable();
    const Store next_vector{k, k + lanes()};
    Block ranges;
    const auto named_range = [&](const char* name, const ir::LevelPiece& piece) {
      Value own = nest.fresh(name, range_type, Varies::with_element);
      ranges.emplace_back(Let{own, range(piece.levels)});
      return own;
    };
    Block body;
    for (const ir::LevelPiece& piece : map.pieces) {
      const Value own = named_range("piece", piece);
      const Loop whole_vectors{.axis = Axis::levels,
                               .index = k,
                               .range = own,
                               .step = lanes(),
                               .resumes = true,
                               .least_left = lanes(),
                               .is_vector = true};
      body.push_back({If{in_zone_and(nest, map, piece, call("fits", {ValueType::boolean}, {k, own}))},
                      {{whole_vectors, {stores_of(nest, piece.body)}}, Continue{}}});
    }
    const Statement& live_lanes = levels->body.front();
    body.push_back(live_lanes);
    for (const ir::LevelPiece& border : map.borders) {
      if (roots_of(border.body) == roots_of(map.body)) continue;
      const Value fits =
          call("live_lanes_fit", {ValueType::boolean}, {k, range(map.levels), named_range("border", border)});
      Statement stores = stores_of(nest, border.body);
      for (Statement& store : stores.body) store.as<Store>()->live = live_lanes.declared();
      body.push_back({If{in_zone_and(nest, map, border, fits)}, {std::move(stores), next_vector, Continue{}}});
    }
    append(body, {levels->body.back(), next_vector});
    levels->body = std::move(body);
    levels->as<Loop>()->step = {};
    prepend(region.body, std::move(ranges));
  });
}

}  // namespace stencilbench::loops
