#include <fmt/core.h>

#include <algorithm>

#include "optimizer/ir/float_lanes.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/ranges.hpp"
#include "optimizer/passes/passes.hpp"
#include "optimizer/passes/pieces_of_call.hpp"
#include "support/text.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

/// Each part is another copy of the loop, so the copies of one map may hold only this many values in all.
constexpr std::size_t most_copied_values = 2000;
constexpr int most_cuts_in_a_row = 5;
constexpr double least_share_on_a_gpu = 0.1;

struct Part {
  ir::Range range;
  ir::Body body;
};

class Splitter {
 public:
  /// Parts that are shorter than `shortest` for certain are left out.
  Splitter(const ir::RangeAlgebra& ranges, Op axis, int shortest) : ranges_(ranges), axis_(axis), shortest_(shortest) {}

  /// Parts in ascending order whose bodies test the index less. It cuts as often as `most_parts` allows.
  std::vector<Part> split(const Part& whole, std::size_t most_parts) const {
    for (int cuts = most_cuts_in_a_row;; --cuts) {
      std::vector<Part> parts;
      add_parts(whole, cuts, parts);
      if (parts.size() <= most_parts || cuts == 0) return parts;
    }
  }

 private:
  Expr open_threshold(const Part& part) const {
    for (const Expr& value : ir::distinct_values(roots_of(part.body))) {
      const auto test = ir::as_index_test(value);
      if (!test || test->axis != axis_) continue;
      for (const Expr& threshold : {test->begin, test->end}) {
        if (threshold && !ranges_.at_most(threshold, part.range.begin) && !ranges_.at_most(part.range.end, threshold))
          return threshold;
      }
    }
    return {};
  }

  void add_parts(Part part, int cuts_left, std::vector<Part>& parts) const {
    if (ranges_.at_most(part.range.end, part.range.begin, shortest_ - 1)) return;
    ir::Rewriter settled(ranges_.settle(axis_, part.range));
    rewrite(part.body, settled);
    const Expr threshold = cuts_left > 0 ? open_threshold(part) : Expr();
    if (!threshold) {
      if (!part.body.empty()) parts.push_back(std::move(part));
      return;
    }
    add_parts({ranges_.intersection(part.range, {{}, threshold}), part.body}, cuts_left - 1, parts);
    add_parts({ranges_.intersection(part.range, {threshold, {}}), part.body}, cuts_left - 1, parts);
  }

  const ir::RangeAlgebra& ranges_;
  Op axis_;
  int shortest_;
};

void report(Program& program, const ir::Map& map, const char* what, const std::vector<Part>& parts) {
  if (parts.size() < 2 && (parts.empty() || parts[0].range == map.levels || parts[0].range == map.elements)) return;
  std::vector<std::string> ranges;
  ranges.reserve(parts.size());
  for (const Part& part : parts) ranges.push_back(to_string(part.range));
  program.note(fmt::format("{} has a loop of its own for the {} {}", map.name(), what, join(ranges, " and ")));
}

bool keeps_every_step(const Program& program, const ir::Map& map, const std::vector<Part>& parts) {
  std::set<std::string> written;
  for (const Part& part : parts) {
    for (const ir::Assignment& assignment : part.body) written.insert(assignment.field);
  }
  return std::all_of(map.body.begin(), map.body.end(), [&](const ir::Assignment& step) {
    return written.contains(step.field) || !program.is_temporary(step.field);
  });
}

/// Between the bounds of a program lie many regions that a call leaves empty or small. The map's own body takes those.
void add_pieces_of_call(Program& program, ir::Map& map, const ir::RangeAlgebra& ranges, int lanes,
                        const OptimizerOptions& options) {
  if (map.order != ir::Order::parallel || !program.has_levels(map)) return;
  for (auto& [piece, share] : pieces_of_call(map, ranges, options.scalars, lanes)) {
    // A GPU gains only by the tests that a piece lacks, and each further copy may take more registers.
    if (options.gpu && (share < least_share_on_a_gpu || roots_of(piece.body) == roots_of(map.body))) continue;
    if (piece.levels != map.levels || piece.elements) {
      program.note(fmt::format("{} has a loop of its own for the levels {}{}, which are {:.0f}% of this call",
                               map.name(), to_string(piece.levels),
                               piece.elements ? " for the elements " + to_string(*piece.elements) : "", 100 * share));
    }
    map.pieces.push_back(std::move(piece));
  }
  if (!options.gpu) map.borders = borders_of_call(map, ranges, options.scalars, lanes);
}

int lanes_of(const Program& program, std::span<const ir::Map> kernel, const OptimizerOptions& options) {
  if (options.gpu) return 1;
  const bool has_float_lanes = !options.without.contains("float-vectors") && ir::has_narrow_columns(program) &&
                               !ir::obstacle_to_float_lanes(program, kernel);
  return Schedule{.float_lanes = has_float_lanes}.lanes(options.vector_unit.lanes);
}

}  // namespace

Program split_regions(Program program, const OptimizerOptions& options) {
  const ir::RangeAlgebra ranges(program);
  if (is_call_known(program, options.scalars)) {
    for (const std::span<ir::Map> kernel : program.kernels()) {
      if (options.gpu && kernel[0].product) continue;
      const int lanes = lanes_of(program, kernel, options);
      for (ir::Map& map : kernel) add_pieces_of_call(program, map, ranges, lanes, options);
    }
    return program;
  }
  std::vector<ir::Map> result;
  for (const ir::Map& map : program.maps) {
    const std::size_t copies = most_copied_values / ir::distinct_values(map.roots()).size();
    const bool shares_kernel = map.joins_previous || (&map != &program.maps.back() && (&map + 1)->joins_previous);
    if (map.order != ir::Order::parallel || (options.gpu && shares_kernel) || copies < 2) {
      result.push_back(map);
      continue;
    }
    std::vector<Part> columns =
        Splitter(ranges, Op::element, 1).split({map.elements, map.body}, std::min<std::size_t>(copies / 2, 4));
    if (map.on_demand || columns.empty() || !keeps_every_step(program, map, columns))
      columns = {{map.elements, map.body}};
    report(program, map, "elements", columns);
    for (const Part& column : columns) {
      ir::Map part = map;
      part.elements = column.range;
      part.body = column.body;
      part.joins_previous |= &column != columns.data();
      // A piece is used for whole vectors only; the map's own body takes those that straddle a cut. On a GPU a whole
      // warp takes the same side of a test of the level, and a region of its own would read the column's data again.
      const std::vector<Part> pieces =
          options.gpu ? std::vector<Part>()
                      : Splitter(ranges, Op::level, options.vector_unit.lanes)
                            .split({map.levels, column.body}, std::min<std::size_t>(copies / columns.size() - 1, 4));
      report(program, part, "levels", pieces);
      for (const Part& piece : pieces) part.pieces.push_back({piece.range, piece.body});
      result.push_back(std::move(part));
    }
  }
  program.maps = std::move(result);
  return program;
}

}  // namespace stencilbench::passes
