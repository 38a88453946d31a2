#include "optimizer/ir/overwrites.hpp"

#include <algorithm>

#include "optimizer/ir/ranges.hpp"

namespace stencilbench::ir {
namespace {

Expr all_hold(const Expr& first, const Expr& second, const Expr& third) {
  return make(Op::logical_and, {make(Op::logical_and, {first, second}), third});
}

}  // namespace

Expr load_at_own_point(const Argument& field, Place place) {
  return load(field.name, field.type, field.shape.elements ? element() : integer(0), 0,
              field.shape.levels ? level() : integer(0), place);
}

Expr value_after(const Program& program, const Map& write, const Expr& load, const Expr& before) {
  const Shape& shape = program.argument(load->name).shape;
  const auto there = [&](const Expr& expr) { return moved_to(expr, load[0], load[1]); };
  const Expr written =
      all_hold(shape.elements ? inside(load[0], write.elements, program.all_elements(shape)) : boolean(true),
               shape.levels ? inside(load[1], write.levels, {}) : boolean(true), there(write.body[0].condition));
  return make(Op::select, {written, there(write.body[0].value), before});
}

Map as_one_write(const Program& program, const std::vector<Map>& writes) {
  const Shape& shape = program.argument(writes[0].body[0].field).shape;
  Map map{.kind = writes[0].kind, .elements = writes[0].elements, .levels = writes[0].levels, .call = writes[0].call};
  const RangeAlgebra ranges(program);
  const auto widen = [&](Range& range, const Range& more, const Range& widest) {
    if (range == more) return;
    range = ranges.hull(range, more);
    if (!can_be_bound(range.begin) || !can_be_bound(range.end)) range = widest;
  };
  const int past_nlev = std::max(shape.levels.value_or(LevelExtent{}).past_nlev, 1);
  for (const Map& write : writes) {
    widen(map.elements, write.elements, program.all_elements(shape));
    widen(map.levels, write.levels, program.all_levels({.levels = LevelExtent{0, past_nlev}}));
  }
  for (const Map& write : writes) {
    Assignment later = write.body[0];
    later.condition = all_hold(inside(element(), write.elements, map.elements),
                               inside(level(), write.levels, map.levels), later.condition);
    if (map.body.empty()) {
      map.body = {later};
      continue;
    }
    Assignment& all = map.body[0];
    all.value = make(Op::select, {later.condition, later.value, all.value});
    all.condition = make(Op::logical_or, {all.condition, later.condition});
  }
  return map;
}

}  // namespace stencilbench::ir
