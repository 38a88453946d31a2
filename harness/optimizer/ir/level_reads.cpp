#include "optimizer/ir/level_reads.hpp"

#include "optimizer/ir/ranges.hpp"

namespace stencilbench::ir {
namespace {

LevelRead describe_read(const RangeAlgebra& ranges, const Map& map, const Expr& load, const Expr& guard) {
  const Range at = ranges.narrowed(map.levels, Op::level, guard);
  const std::int64_t shift = load[1]->on_level ? split_offset(load[1]).offset : 0;
  LevelRead read{load, {plus(at.begin, shift), plus(at.end, shift)}, ranges.at_most(at.end, at.begin, 1)};
  if (load[1]->invariant()) read = {load, {load[1], plus(load[1], 1)}, true};
  for (const Expr& part : conjuncts(guard)) {
    const auto test = as_index_test(part);
    read.single_level |= test && test->axis == Op::level && !test->negated && test->begin && test->end &&
                         ranges.at_most(test->end, test->begin, 1);
    if (!distinct_loads({part}).empty()) read.masks.push_back(part);
  }
  return read;
}

}  // namespace

std::vector<LevelRead> level_reads(const Program& program, const Map& map) {
  const RangeAlgebra ranges(program);
  std::vector<LevelRead> reads;
  const auto add = [&](const Expr& root, const Expr& condition) {
    for (const auto& [load, guard] : guarded_loads(root)) {
      if (program.argument(load->name).shape.levels)
        reads.push_back(describe_read(ranges, map, load, make(Op::logical_and, {condition, guard})));
    }
  };
  for (const Assignment& assignment : map.body) {
    add(assignment.condition, boolean(true));
    add(assignment.value, assignment.condition);
  }
  return reads;
}

}  // namespace stencilbench::ir
