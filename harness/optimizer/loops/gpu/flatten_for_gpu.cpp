#include <optional>

#include "mesh/layout.hpp"
#include "optimizer/ir/ranges.hpp"
#include "optimizer/ir/shared_tiles.hpp"
#include "optimizer/loops/flatten.hpp"
#include "optimizer/loops/gpu/tiling.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

class GpuFlattener : public Flattener {
 public:
  explicit GpuFlattener(Nest& nest) : Flattener(nest) {
    if (nest.program.has_stages(nest.kernel.maps)) tiles_.emplace(nest.program, nest.kernel.maps);
  }

 private:
  Value wide_enough(const ir::Expr& result, const Value& first) const override {
    return is_small_index(result) ? first : call("wide", {}, {first});
  }

  Value place_of(const ir::Expr& load, bool is_target) override {
    const Shape& shape = nest_.program.argument(load->name).shape;
    const Value level = !shape.levels ? 0 : is_target ? value_of(load[1]) : level_within(load[1], shape);
    if (tiles_ && tiles_->buffer_of.contains(load->name)) {
      const Value row = level + -tiles_->first_level;
      return read(nest_.array(tiles_->buffer_of.at(load->name)),
                  row * nest_.schedule.block_elements + thread_index("x"));
    }
    const Value array = nest_.array(load->name);
    const Value element = shape.is_matrix ? level_within(load[0], shape) : existing(load[0]);
    return read(array, nest_.offset(shape, element, load->slot, level));
  }

  /// Only the ends that the level might pass are tested.
  Value level_within(const ir::Expr& level, const Shape& shape) {
    const ir::Range stored = nest_.program.all_levels(shape);
    const auto [base, shift] = ir::split_offset(level);
    std::optional<ir::Range> reached;
    if (level->invariant()) {
      reached = {level, plus(level, 1)};
    } else if (base->op == ir::Op::level || base->op == ir::Op::summed_level) {
      const ir::Range visited =
          base->op == ir::Op::level ? map_->levels : nest_.program.all_levels({.levels = LevelExtent{}});
      reached = {plus(visited.begin, shift), plus(visited.end, shift)};
    }
    Value kept = value_of(level);
    if (!reached || !ranges_.at_most(reached->end, stored.end))
      kept = call("min", {}, {kept, value_of(plus(stored.end, -1))});
    if (!reached || !ranges_.at_most(stored.begin, reached->begin))
      kept = call("max", {}, {kept, value_of(stored.begin)});
    return is_small_index(level) ? kept : convert(index_type, kept);
  }

  ir::RangeAlgebra ranges_{nest_.program};
  std::optional<ir::SharedTiles> tiles_;
};

}  // namespace

void flatten_for_gpu(Nest& nest) { GpuFlattener(nest).run(); }

}  // namespace stencilbench::loops
