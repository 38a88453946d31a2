#include "optimizer/loops/gpu/tiling.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

class RegionTiler {
 public:
  explicit RegionTiler(Nest& nest) : nest_(nest), tiling_(nest.program, nest.kernel) {}

  void rewrite() {
    const auto tiled = nest_.body.begin() + std::ssize(tiling_.regions);
    Block regions(nest_.body.begin(), tiled);
    nest_.body.erase(nest_.body.begin(), tiled);
    if (tiling_.is_linear) {
      number_blocks_in_one_row(regions);
    } else {
      name_bounds(regions[0], tiling_.regions[0]);
      find_tile(regions[0], grid("blockIdx.x"), grid("gridDim.x"), grid("blockIdx.y"));
      append(kernel_, std::move(regions));
    }
    prepend(nest_.body, std::move(kernel_));
  }

 private:
  struct Bounds {
    Value elements;
    Value levels;
  };

  static Value grid(const char* name) { return symbol(name, block_type); }

  Value declared(const char* name, const Value& value, Block& block) {
    Value variable = nest_.fresh(name, value->type, Varies::with_element);
    block.emplace_back(Let{variable, value});
    return variable;
  }

  Bounds name_bounds(Statement& region, const Tiling::Extent& extent) {
    Bounds bounds{declared("elements", narrow_range(extent.elements), kernel_),
                  declared("column", narrow_range(extent.levels), kernel_)};
    Statement& elements = *loop_over(Axis::elements, region.body);
    elements.as<Loop>()->range = bounds.elements;
    if (Statement* levels = loop_over(Axis::levels, elements.body)) levels->as<Loop>()->range = bounds.levels;
    return bounds;
  }

  /// The hardware deals blocks to its chiplets in turn, so this gives each chiplet one range of tiles.
  void find_tile(Statement& region, Value across, const Value& tiles_across, const Value& down) {
    Block lets;
    if (const int chiplets = tiling_.chiplets; chiplets > 1) {
      const Value dealt = declared("dealt", across, lets);
      across = dealt % chiplets * (tiles_across / chiplets) + dealt / chiplets;
    }
    append(lets, {Let{tile_across(nest_), across}, Let{tile_down(nest_), down}});
    prepend(region.body, std::move(lets));
  }

  void number_blocks_in_one_row(Block& regions) {
    const auto tiles = [](const Value& bounds, int size) {
      return invoke(block_type, member(bounds, "tiles", object_type), {size});
    };
    const Value block = nest_.fresh("block", block_type, Varies::with_element);
    Value end = 0;
    Block choice;
    auto extent = tiling_.regions.begin();
    for (Statement& region : regions) {
      Bounds bounds = name_bounds(region, *extent++);
      if (tiling_.alignment > 1)
        bounds.elements =
            declared("tiled", range(tiling_.first_element(bounds.elements), end_of(bounds.elements)), kernel_);
      const Value columns = tiles(bounds.elements, tiling_.tile.elements * tiling_.chiplets) * tiling_.chiplets;
      const Value rows = tiles(bounds.levels, tiling_.cuts_levels ? tiling_.tile.levels : 2 * max_levels);
      const Value blocks = declared("region", call("region", object_type, {end, columns, rows}), kernel_);
      end = member(blocks, "end", block_type);

      Block inside;
      const Value index = declared("index", block - member(blocks, "first", block_type), inside);
      const Value across = member(blocks, "across", block_type);
      if (tiling_.levels_first) {
        // Blocks that follow each other on one chiplet take the levels of one tile across.
        const Value down = member(blocks, "down", block_type);
        const int chiplets = tiling_.chiplets;
        const Value turn = chiplets == 1 ? index : index / chiplets;
        find_tile(region, chiplets == 1 ? turn / down : turn / down * chiplets + index % chiplets, across, turn % down);
      } else {
        find_tile(region, index % across, across, index / across);
      }
      inside.push_back(std::move(region));
      choice.emplace_back(If{less(block, end), !choice.empty()}, std::move(inside));
    }
    if (tiling_.persistent_blocks > 0) {
      kernel_.emplace_back(Loop{.index = block, .range = range(grid("blockIdx.x"), end), .step = grid("gridDim.x")},
                           std::move(choice));
      return;
    }
    kernel_.emplace_back(Let{block, call("linear_block", block_type, {})});
    append(kernel_, std::move(choice));
  }

  Nest& nest_;
  Tiling tiling_;
  Block kernel_;
};

}  // namespace

void tile_regions(Nest& nest) { RegionTiler(nest).rewrite(); }

}  // namespace stencilbench::loops
