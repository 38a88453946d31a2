#include <array>

#include "optimizer/loops/gpu/tiling.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

/// Rows of the logical tiles are levels, and columns are elements, which neighbouring lanes then read side by side.
class WarpMultiplier {
 public:
  WarpMultiplier(Nest& nest, Statement& elements)
      : nest_(nest),
        sum_(nest.kernel.maps.front()),
        warp_(nest.program.warp_product(sum_)),
        instruction_(*warp_.instruction),
        elements_(elements.as<Loop>()->range),
        levels_(loop_over(Axis::levels, elements.body)->as<Loop>()->range) {}

  Block for_block() {
    const Tiling tiling(nest_.program, nest_.kernel);
    const Value in_block = thread_index("x") / instruction_.lanes * instruction_.columns;
    return {Let{first_element_,
                begin_of(elements_) + convert(index_type, tile_across(nest_)) * tiling.tile.elements + in_block},
            Let{first_level_, begin_of(levels_) + convert(index_type, tile_down(nest_)) * tiling.tile.levels},
            {If{less(first_element_, end_of(elements_))}, for_warp()}};
  }

 private:
  enum Operand : std::uint8_t { matrix, columns, sums };

  static Value counter(const char* name) { return variable(name, index_type, Varies::always); }
  Value fragment(const char* name, Operand operand) const {
    return nest_.fresh(name, {warp_.buffers[operand].type, Form::pointer}, Varies::always);
  }
  int tiles() const { return nest_.schedule.product_levels / instruction_.rows; }
  Value tile_level() const { return first_level_ + tile_ * instruction_.rows; }
  Value sums_of_tile() const { return operation(Kind::read, fragments_[sums]->type, {fragments_[sums], tile_}); }
  Value row_in(Operand operand) const { return symbol(instruction_.fragments[operand].row, index_type, {lane_, i_}); }
  Value column_in(Operand operand) const {
    return symbol(instruction_.fragments[operand].column, index_type, {lane_, i_});
  }

  /// All lanes come here.
  Block for_warp() {
    const Value element = least(first_element_ + column_in(columns), end_of(elements_) - 1);
    const Value level = least(tile_level() + row_in(matrix), end_of(levels_) - 1);
    Block per_tile = filled(matrix, sum_.product->matrix, Let{level_variable(), level}, column_in(matrix));
    per_tile.push_back(run(call(instruction_.wrapper, {}, {fragments_[matrix], fragments_[columns], sums_of_tile()})));
    Block per_term = filled(columns, sum_.product->column, Let{nest_.element(sum_), element}, row_in(columns));
    per_term.push_back(over_tiles(per_tile));
    const Loop terms{.index = first_term_,
                     .range = range(0, nest_.scalar(builtin::nlev)),
                     .step = instruction_.depth,
                     .unroll_hint = 1};
    return {Let{lane_, thread_index("x") % instruction_.lanes},
            Allocate{fragments_[sums], {tiles(), warp_.buffers[sums].extent[1]}},
            {terms, per_term},
            over_tiles({over_values(sums, store_results())})};
  }

  /// The test is the same for the whole warp, so no lane misses an instruction.
  Statement over_tiles(const Block& body) const {
    return {Loop{.index = tile_, .range = range(0, tiles()), .unroll_hint = 0},
            {{If{less(tile_level(), end_of(levels_))}, body}}};
  }

  /// Over the values that a lane has in the buffer's last region.
  Statement over_values(Operand operand, const Block& body) const {
    int values = 0;
    for (const ir::WarpRegion& region : warp_.regions) values = region.buffer == operand ? region.extent[1] : values;
    return {
        Loop{.index = i_, .range = range(0, values), .step = instruction_.fragments[operand].stride, .unroll_hint = 0},
        body};
  }

  /// Terms past the last level are 0. Rows and columns past the region repeat its last, and are never stored.
  Block filled(Operand operand, const ir::Expr& factor, const Let& other_index, const Value& term_in_tile) {
    const Value term = first_term_ + term_in_tile;
    const Value terms = nest_.scalar(builtin::nlev);
    const Value value = nest_.fresh("factor", {factor->type}, Varies::always);
    const Value kept = operation(Kind::select, value->type, {less(term, terms), value, 0});
    return {Allocate{fragments_[operand], {warp_.buffers[operand].extent[1]}},
            over_values(operand, {other_index, Let{summed_level_variable(), least(term, terms - 1)},
                                  Let{value, formula(factor)}, Store{read(fragments_[operand], i_), kept}})};
  }

  Block store_results() {
    const Value element = nest_.element(sum_);
    const Value k = level_variable();
    const ir::Expr step = nest_.own_point(sum_.body[0].field);
    const Value total = read(sums_of_tile(), i_);
    const ir::Map& last = nest_.kernel.maps.back();
    Block stores = {Store{formula(step), total}};
    if (&last != &sum_) stores = {{*nest_.body.back().as<Region>(), {Known{step, total}, stores_of(nest_, last.body)}}};
    return {Let{element, first_element_ + column_in(sums)},
            Let{k, tile_level() + row_in(sums)},
            {If{both(less(element, end_of(elements_)), less(k, end_of(levels_)))}, stores}};
  }

  Nest& nest_;
  const ir::Map& sum_;
  const ir::WarpProduct& warp_;
  const MatrixInstruction& instruction_;
  Value elements_;
  Value levels_;
  Value first_element_ = nest_.fresh("first_element", index_type, Varies::with_element);
  Value first_level_ = nest_.fresh("first_level", index_type, Varies::with_element);
  Value first_term_ = nest_.fresh("first_term", index_type, Varies::always);
  Value lane_ = counter("lane");
  Value tile_ = counter("tile");
  Value i_ = counter("i");
  std::array<Value, 3> fragments_ = {fragment("matrix", matrix), fragment("columns", columns), fragment("sums", sums)};
};

}  // namespace

void multiply_in_warps(Nest& nest) {
  if (!nest.kernel.maps.front().product) return;
  for_each_map(nest, [&](const ir::Map& map, Statement& region, Statement& elements) {
    if (!map.product) return;
    Block warps = WarpMultiplier(nest, elements).for_block();
    region.body.pop_back();
    append(region.body, std::move(warps));
  });
  // The map that follows is now done from inside the product.
  if (nest.kernel.maps.size() > 1) nest.body.pop_back();
}

}  // namespace stencilbench::loops
