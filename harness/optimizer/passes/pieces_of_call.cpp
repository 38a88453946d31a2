#include "optimizer/passes/pieces_of_call.hpp"

#include <algorithm>

namespace stencilbench::passes {
namespace {

using ir::Expr;
using ir::Op;

/// Each piece is another copy of the loop, which takes time to compile.
constexpr std::size_t most_values_in_pieces = 2000;
constexpr std::size_t most_pieces = 5;
constexpr double least_share_of_a_piece = 0.04;

/// Some of a map's elements or levels, as formulas and as numbers, and its body there.
struct Stretch {
  ir::Range range;
  double begin = 0;
  double end = 0;
  ir::Body body;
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
    if (stretch.end - stretch.begin < shortest) return;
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

  const ir::RangeAlgebra& ranges_;
  const Scalars& scalars_;
};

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
                                          int shortest) {
  const Cutter cutter(ranges, scalars);
  Stretch all = cutter.whole(map.elements, map.body);
  const Expr as_in_call = cutter.settle_scalar_tests(all.body);
  const double elements = all.end - all.begin;
  std::vector<Stretch> zones;
  cutter.cut(std::move(all), Op::element, std::max(least_share_of_a_piece * elements, 1.0), zones);

  std::vector<MeasuredPiece> pieces;
  for (const Stretch& zone : zones) {
    const Stretch column = cutter.whole(map.levels, zone.body);
    std::vector<Stretch> layers;
    cutter.cut(column, Op::level, shortest, layers);
    for (Stretch& layer : layers) {
      const ir::Range levels{layer.range.begin, ir::make(Op::select, {as_in_call, layer.range.end, layer.range.begin})};
      pieces.push_back(
          {{levels, std::move(layer.body), zone.range == map.elements ? std::nullopt : std::optional(zone.range)},
           (zone.end - zone.begin) / elements * (layer.end - layer.begin) / (column.end - column.begin)});
    }
  }
  keep_the_largest(pieces);
  return pieces;
}

}  // namespace stencilbench::passes
