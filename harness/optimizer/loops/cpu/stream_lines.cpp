#include "optimizer/ir/streaming.hpp"
#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

Value with_variable_replaced(const Value& value, const Value& old, const Value& replacement) {
  if (value->digest == old->digest) return replacement;
  return with_each_operand(value,
                           [&](const Value& operand) { return with_variable_replaced(operand, old, replacement); });
}

class Streamer {
 public:
  /// `once` gets what runs before all loops.
  Streamer(Nest& nest, const ir::Map& map, Block& once) : nest_(nest), map_(map), once_(once) {}

  void rewrite(Block& of_element) {
    for (const ir::Assignment& store : map_.body) {
      if (ir::streams(map_, store.field, nest_.schedule)) prepare(store);
    }
    for_each_statement(of_element, [&](Statement& statement) {
      if (auto* store = statement.as<Store>()) send(*store);
      if (statement.as<If>() != nullptr && loop_over(Axis::levels, statement.body) != nullptr)
        shrink_to_whole_lines(statement);
    });
    prepend(of_element, std::move(per_element_));
  }

 private:
  struct Streamed {
    Value sender;
    Value whole_lines;
  };

  void prepare(const ir::Assignment& store) {
    const Schedule& schedule = nest_.schedule;
    const std::string& field = store.field;
    const Value written = written_range(field, ir::written_levels(store).value());
    Streamed streamed{call("as_they_come", object_type, {}),
                      nest_.fresh(field + "_lines", range_type, Varies::with_element)};
    per_element_.emplace_back(Let{streamed.whole_lines, call("whole_lines", range_type, {column(field), written})});
    if (schedule.whole_line_stores) {
      streamed.sender = nest_.fresh(field + "_line", object_type, Varies::always);
      nest_.head.emplace_back(Let{streamed.sender, call("line_at_once", object_type, {}), true});
    }
    if (schedule.prefetch_distance > 0) {
      const Value ahead = column(field) + schedule.prefetch_distance * nest_.element_stride(field);
      per_element_.push_back(
          run(call("prefetch_partial_lines", {}, {ahead, written}, {schedule.prefetch_cache_level})));
    }
    streamed_[field] = streamed;
  }

  /// The longest run of levels that is written. It is searched for again when a test of the column changes its answer.
  Value written_range(const std::string& field, const ir::WrittenLevels& written) {
    Value& longest = written_ranges_[written.condition];
    if (longest) return longest;
    const Value levels = range(map_.levels);
    longest = nest_.fresh(field + "_written", range_type, Varies::always);
    once_.emplace_back(Let{longest, levels, true});
    if (ir::is_true(written.condition)) return longest;

    const Value start = nest_.fresh("run_start", index_type, Varies::always);
    const Value holds = nest_.fresh("is_written", {ValueType::boolean}, Varies::always);
    const Block search = {Store{longest, range(0, 0)},
                          Let{start, begin_of(levels), true},
                          {Loop{.index = level_variable(), .range = levels},
                           {Let{holds, formula(written.condition)},
                            run(call("extend_run", {}, {longest, start, level_variable(), holds}))}}};
    if (written.column_tests.empty()) {
      append(once_, search);
      return longest;
    }
    std::vector<Value> answers = {nest_.fresh(field + "_zone", index_type, Varies::always)};
    once_.emplace_back(Let{answers[0], -1, true});
    for (const ir::Expr& test : written.column_tests) answers.push_back(formula(test));
    per_element_.emplace_back(If{call("answers_changed", {ValueType::boolean}, answers)}, search);
    return longest;
  }

  void send(Store& store) const {
    const auto found = streamed_.find(store.field);
    if (found == streamed_.end()) return;
    const auto& [sender, lines] = found->second;
    store.target = store.condition || store.live
                       ? call("stream_where", {}, {sender, column(store.field), level_variable(), lines})
                       : call("stream", {}, {sender, column(store.field), level_variable()});
  }

  /// Then a piece's unconditional stores need no test.
  void shrink_to_whole_lines(Statement& piece) {
    Statement& vectors = piece.body.front();
    Value& levels = vectors.as<Loop>()->range;
    Value shrunk = levels;
    for (const Statement& statement : vectors.body.back().body) {
      const Store& store = *statement.as<Store>();
      if (!store.condition && streamed_.contains(store.field))
        shrunk = call("overlap", range_type, {shrunk, streamed_.at(store.field).whole_lines});
    }
    if (shrunk->digest == levels->digest) return;
    const Value name = nest_.fresh("streamed_piece", range_type, Varies::with_element);
    per_element_.emplace_back(Let{name, shrunk});
    piece.as<If>()->condition = with_variable_replaced(piece.as<If>()->condition, levels, name);
    levels = name;
  }

  Nest& nest_;
  const ir::Map& map_;
  Block& once_;
  Block per_element_;
  std::map<ir::Expr, Value> written_ranges_;
  std::map<std::string, Streamed> streamed_;
};

}  // namespace

void stream_lines(Nest& nest) {
  if (nest.schedule.streamed_outputs.empty()) return;
  Block once;
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    Streamer(nest, map, once).rewrite(elements.body);
  });
  prepend(nest.body, std::move(once));
  nest.body.push_back(run(call("finish_streaming", {}, {})));
}

}  // namespace stencilbench::loops
