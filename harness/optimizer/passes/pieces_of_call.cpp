#include "optimizer/passes/pieces_of_call.hpp"

#include <algorithm>
#include <cmath>

#include "support/lists.hpp"

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

/// Each piece is another copy of the loop, which takes time to compile.
constexpr std::size_t most_values_in_pieces = 2000;
constexpr std::size_t most_pieces = 5;
constexpr std::size_t most_borders = 5;
constexpr double least_share_of_a_piece = 0.04;

/// Some of a map's elements or levels, as formulas and as numbers, and its body there.
struct Stretch {
  ir::Range range;
  double begin = 0;
  double end = 0;
  ir::Body body;

  double length() const { return end - begin; }
};

class Cutter {
 public:
  Cutter(const ir::RangeAlgebra& ranges, const Scalars& scalars) : ranges_(ranges), scalars_(scalars) {}

  Stretch whole(const ir::Range& range, ir::Body body) const {
    return {range, value_of(range.begin), value_of(range.end), std::move(body)};
  }

  /// Settles the conditions on scalars alone, and returns the condition that they are as in this call.
  Expr settle_scalar_tests(ir::Body& body) const {
    std::set<Expr> tests;
    const auto note = [&](const Expr& value) {
      if (value->type == ValueType::boolean && value->invariant() && value->op != Op::constant) tests.insert(value);
    };
    for (const ir::Assignment& store : body) note(store.condition);
    for (const Expr& value : ir::distinct_values(roots_of(body))) {
      if (!value->invariant() || value->op == Op::select)
        std::for_each(value->operands.begin(), value->operands.end(), note);
    }
    std::erase_if(tests, [](const Expr& test) { return !is_exact(test); });
    Expr as_in_call = ir::boolean(true);
    for (const Expr& test : tests)
      as_in_call =
          ir::make(Op::logical_and, {as_in_call, value_of(test) != 0 ? test : ir::make(Op::logical_not, {test})});
    ir::Rewriter settled(
        [&](const Expr& value) { return tests.contains(value) ? ir::boolean(value_of(value) != 0) : value; });
    rewrite(body, settled);
    return as_in_call;
  }

  /// Cuts until no test of the index is left, and keeps what is long enough.
  void cut(Stretch stretch, Op axis, double shortest, std::vector<Stretch>& found) const {
    if (stretch.length() < shortest) return;
    settle(stretch, axis);
    const std::vector<Expr> open = thresholds(stretch.body, axis);
    const auto inner = std::find_if(open.rbegin(), open.rend(), [&](const Expr& at) { return divides(at, stretch); });
    if (inner == open.rend()) {
      if (!stretch.body.empty()) found.push_back(std::move(stretch));
      return;
    }
    const double at = value_of(*inner);
    cut({ranges_.intersection(stretch.range, {{}, *inner}), stretch.begin, at, stretch.body}, axis, shortest, found);
    cut({ranges_.intersection(stretch.range, {*inner, {}}), at, stretch.end, stretch.body}, axis, shortest, found);
  }

  /// Answers the tests that are the same throughout the stretch, and narrows its formulas to where those answers hold.
  void settle(Stretch& stretch, Op axis) const {
    std::set<Expr> applied;
    const auto lies_before = [&](const Expr& threshold) {
      const bool before = value_of(threshold) <= stretch.begin;
      if (applied.insert(threshold).second)
        stretch.range =
            ranges_.intersection(stretch.range, before ? ir::Range{threshold, {}} : ir::Range{{}, threshold});
      return before;
    };
    ir::Rewriter settled([&](const Expr& value) {
      const auto test = ir::as_index_test(value);
      if (!test || test->axis != axis) return value;
      if ((test->begin && divides(test->begin, stretch)) || (test->end && divides(test->end, stretch))) return value;
      const bool inside = (!test->begin || lies_before(test->begin)) && (!test->end || !lies_before(test->end));
      return ir::boolean(inside != test->negated);
    });
    rewrite(stretch.body, settled);
  }

 private:
  /// Floating scalars may be rounded differently from one place to another.
  static bool is_exact(const Expr& test) {
    const std::vector<Expr> values = ir::distinct_values({test});
    return std::none_of(values.begin(), values.end(), [](const Expr& value) { return is_floating(value->type); });
  }

  double value_of(const Expr& invariant) const { return ir::evaluate(invariant, scalars_); }

  bool divides(const Expr& threshold, const Stretch& stretch) const {
    const double at = value_of(threshold);
    return stretch.begin < at && at < stretch.end;
  }

  static std::vector<Expr> thresholds(const ir::Body& body, Op axis) {
    std::vector<Expr> all;
    for (const Expr& value : ir::distinct_values(roots_of(body))) {
      const auto test = ir::as_index_test(value);
      if (!test || test->axis != axis) continue;
      if (test->begin) all.push_back(test->begin);
      if (test->end) all.push_back(test->end);
    }
    return all;
  }

  const ir::RangeAlgebra& ranges_;
  const Scalars& scalars_;
};

/// The runs of a map's elements in which no test of the element or a scalar changes its answer.
struct Zones {
  Zones(const ir::Map& map, const Cutter& cutter) : whole(map.elements) {
    Stretch stretch = cutter.whole(map.elements, map.body);
    as_in_call = cutter.settle_scalar_tests(stretch.body);
    elements = stretch.length();
    cutter.cut(std::move(stretch), Op::element, std::max(least_share_of_a_piece * elements, 1.0), all);
  }

  std::optional<ir::Range> elements_of(const Stretch& zone) const {
    return zone.range == whole ? std::nullopt : std::optional(zone.range);
  }
  ir::LevelPiece piece(const Stretch& zone, Stretch layer, const ir::Range& in_call) const {
    const ir::Range levels{layer.range.begin, ir::make(Op::select, {as_in_call, layer.range.end, layer.range.begin})};
    return {levels, std::move(layer.body), elements_of(zone), in_call};
  }

  ir::Range whole;
  Expr as_in_call;
  double elements = 0;
  std::vector<Stretch> all;
};

double vector_start(double level, int lanes) { return std::floor(level / lanes) * lanes; }

ir::Range constant_range(double begin, double end) {
  return {ir::constant(ValueType::integer, begin), ir::constant(ValueType::integer, end)};
}

void keep_the_largest(std::vector<MeasuredPiece>& pieces) {
  std::stable_sort(pieces.begin(), pieces.end(), [](const auto& a, const auto& b) { return a.share > b.share; });
  std::size_t kept = 0;
  for (std::size_t values = 0; kept < std::min(pieces.size(), most_pieces); ++kept) {
    values += ir::distinct_values(roots_of(pieces[kept].piece.body)).size();
    if (pieces[kept].share < least_share_of_a_piece || (kept > 0 && values > most_values_in_pieces)) break;
  }
  pieces.resize(kept);
}

}  // namespace

bool is_call_known(const ir::Program& program, const Scalars& scalars) {
  return std::all_of(program.arguments.begin(), program.arguments.end(), [&](const Argument& argument) {
    return argument.role != Role::scalar || scalars.contains(argument.name);
  });
}

std::vector<MeasuredPiece> pieces_of_call(const ir::Map& map, const ir::RangeAlgebra& ranges, const Scalars& scalars,
                                          int lanes) {
  const Cutter cutter(ranges, scalars);
  const Zones zones(map, cutter);
  std::vector<MeasuredPiece> pieces;
  for (const Stretch& zone : zones.all) {
    const Stretch column = cutter.whole(map.levels, zone.body);
    std::vector<Stretch> layers;
    cutter.cut(column, Op::level, lanes, layers);
    for (Stretch& layer : layers) {
      const double share = zone.length() / zones.elements * layer.length() / column.length();
      const ir::Range vectors =
          constant_range(vector_start(layer.begin + lanes - 1, lanes), vector_start(layer.end, lanes));
      pieces.push_back({zones.piece(zone, std::move(layer), vectors), share});
    }
  }
  keep_the_largest(pieces);
  return pieces;
}

std::vector<ir::LevelPiece> borders_of_call(const ir::Map& map, const ir::RangeAlgebra& ranges, const Scalars& scalars,
                                            int lanes) {
  const Cutter cutter(ranges, scalars);
  const Zones zones(map, cutter);
  if (zones.all.empty()) return {};
  const Stretch& zone = *std::ranges::max_element(zones.all, {}, &Stretch::length);
  const Stretch column = cutter.whole(map.levels, zone.body);
  std::vector<std::pair<double, ir::LevelPiece>> by_reach;
  std::size_t values = 0;
  const double top = vector_start(column.begin, lanes);
  for (int offset = 0; top + offset < column.end; offset += lanes) {
    const double first = top + offset;
    const auto takes_vector = [&](const ir::LevelPiece& piece) {
      return piece.elements == zones.elements_of(zone) && piece.in_call->begin->value <= first &&
             first < piece.in_call->end->value;
    };
    if (std::ranges::any_of(map.pieces, takes_vector)) continue;
    Stretch vector{map.levels, std::max(first, column.begin), std::min(first + lanes, column.end), zone.body};
    cutter.settle(vector, Op::level);
    const double reach = length_of(vector.range, scalars);
    ir::LevelPiece border = zones.piece(zone, std::move(vector), constant_range(first, first + lanes));
    if (!by_reach.empty() && by_reach.back().second.levels == border.levels &&
        by_reach.back().second.in_call->end->value == first &&
        roots_of(by_reach.back().second.body) == roots_of(border.body)) {
      by_reach.back().second.in_call->end = border.in_call->end;
      continue;
    }
    values += ir::distinct_values(roots_of(border.body)).size();
    if (by_reach.size() >= most_borders || values > most_values_in_pieces) border.body = map.body;
    by_reach.emplace_back(reach, std::move(border));
  }
  // A vector takes the first that fits it, and the least reach has the fewest tests.
  std::ranges::stable_sort(by_reach, {}, [](const auto& entry) { return entry.first; });
  return mapped(by_reach, [](const auto& entry) { return entry.second; });
}

}  // namespace stencilbench::passes
