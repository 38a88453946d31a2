#include "optimizer/codegen/map_writer.hpp"

#include <algorithm>

#include "optimizer/codegen/value_writer.hpp"

namespace stencilbench::codegen {
namespace {

using ir::Expr;
using ir::Op;

LaneAxis lane_axis(const ir::Program& program, const ir::Map& map) {
  if (map.order != ir::Order::parallel)
    return program.schedule.scans_across_columns ? LaneAxis::elements : LaneAxis::none;
  return program.has_levels(map) ? LaneAxis::levels : LaneAxis::none;
}

class MapWriter {
 public:
  MapWriter(KernelFrame& frame, const ir::Map& map, std::span<const ir::Map> kernel)
      : frame_(frame),
        program_(frame.program()),
        map_(map),
        kernel_(kernel),
        axis_(lane_axis(program_, map)),
        values_(frame, axis_) {}

  void write(Code& code) {
    Code inner;
    if (map_.order != ir::Order::parallel) {
      write_scan(inner);
    } else if (axis_ == LaneAxis::levels) {
      write_vector_loops(inner);
    } else {
      write_single_values(inner);
    }
    if (program_.has_levels(map_)) code.line("const sb::range levels{};", write_range(frame_, map_.levels));
    code.append(piece_ranges_);
    code.open("for (int64_t {0} = part.begin; {0} < part.end; {1})", frame_.element(),
              axis_ == LaneAxis::elements ? frame_.element() + " += sb::lanes" : "++" + frame_.element());
    code.append(values_.per_element);
    code.append(inner);
    code.close();
  }

 private:
  std::string own_column(const std::string& field) { return values_.column(field, ir::element(), 0); }

  void write_single_values(Code& code) {
    const auto results = values_.compute(map_.body, code);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto& [value, condition] = results[i];
      code.line("{}*({}) = {};", condition.empty() ? "" : "if (" + condition + ") ", own_column(map_.body[i].field),
                value);
    }
  }

  /// Whole vectors inside a piece run its body; any other runs the map's body under a mask.
  void write_vector_loops(Code& code) {
    values_.on_scope = [&](const ir::Scopes& scopes, std::size_t scope, Code& lines) {
      prefetch_loads(scopes, scope, lines);
    };
    code.open("for (int64_t k = sb::vector_start(levels.begin); k < levels.end;{})",
              map_.pieces.empty() ? " k += sb::lanes" : "");
    for (const ir::LevelPiece& piece : map_.pieces) {
      const std::string range = piece.levels == map_.levels ? "levels" : frame_.identifiers().fresh("piece");
      if (range != "levels") piece_ranges_.line("const sb::range {}{};", range, write_range(frame_, piece.levels));
      code.open("if (sb::fits(k, {}))", range);
      code.open("for (; k + sb::lanes <= {}.end; k += sb::lanes)", range);
      write_vector_body(piece.body, false, code);
      code.close();
      code.line("continue;");
      code.close();
    }
    code.line("const vmask live = sb::inside(sb::counting(k), levels);");
    write_vector_body(map_.body, true, code);
    if (!map_.pieces.empty()) code.line("k += sb::lanes;");
    code.close();
  }

  void write_vector_body(const ir::Body& body, bool masked, Code& code) {
    prefetched_.clear();
    const auto results = values_.compute(body, code);
    for (std::size_t i = 0; i < body.size(); ++i) {
      const auto& [value, condition] = results[i];
      const std::string& field = body[i].field;
      const std::string mask = !masked ? condition : condition.empty() ? "live" : "live & " + condition;
      const std::string to = own_column(field) + " + k";
      if (!body[i].streaming && condition.empty()) prefetch(field, ir::element(), 0, code);
      if (mask.empty()) {
        code.line("sb::{}({}, {});", body[i].streaming ? "stream" : "store", to, value);
      } else if (body[i].streaming) {
        code.line("sb::stream_where({}, {}, {}, {});", to, value, mask, distance_in(field));
      } else {
        code.line("sb::store_where({}, {}, {});", to, value, mask);
      }
    }
  }

  bool is_worth_prefetching(const std::string& name) const {
    const Argument& field = program_.argument(name);
    return program_.schedule.prefetch_distance > 0 && field.shape.elements && field.shape.levels &&
           !program_.tile_local.contains(name);
  }

  std::string distance_in(const std::string& field) {
    return fmt::format("{}*{}", program_.schedule.prefetch_distance,
                       frame_.element_stride(program_.argument(field).shape));
  }

  void prefetch(const std::string& field, const Expr& element, int slot, Code& code) {
    if (!is_worth_prefetching(field) || !prefetched_.insert({field, element, slot}).second) return;
    if (element->op == Op::element) {
      code.line("sb::prefetch({} + {} + k);", values_.column(field, element, slot), distance_in(field));
      return;
    }
    // A prefetch cannot fault, but the read of the table can.
    const Expr ahead =
        ir::make(Op::min, {plus(ir::element(), program_.schedule.prefetch_distance), plus(map_.elements.end, -1)});
    code.line("sb::prefetch({} + k);", values_.column(field, ir::moved_to(element, ahead, ir::level()), slot));
  }

  void prefetch_loads(const ir::Scopes& scopes, std::size_t scope, Code& code) {
    for (const Expr& node : scopes.nodes()) {
      if (node->op == Op::load && scopes.scope_of(node) == scope && ir::level_shift(node))
        prefetch(node->name, node[0], node->slot, code);
    }
  }

  /// A scan in a tile touches no memory, so it uses its time to fetch the next tile: a cache line a level.
  void prefetch_next_tile(Code& code) {
    std::set<std::string> fields;
    std::vector<const ir::Map*> scans;
    for (const ir::Map& stage : kernel_) {
      if (stage.order != ir::Order::parallel) scans.push_back(&stage);
      for (const Expr& read : stage.loads()) {
        const bool seed = stage.order != ir::Order::parallel && kernel_.size() > 1;
        if (!seed && ir::in_own_column(read) && !program_.argument(read->name).shape.slots) fields.insert(read->name);
      }
    }
    std::size_t turn = 0;
    for (const std::string& field : fields) {
      if (!is_worth_prefetching(field) || scans[turn++ % scans.size()] != &map_) continue;
      code.line("sb::prefetch({} + ({} + sb::lanes)*{} + k*sb::lanes);", frame_.field(field), frame_.element(),
                frame_.column_size(program_.argument(field).shape));
    }
  }

  void write_scan(Code& code) {
    const bool downward = map_.order == ir::Order::downward;
    std::map<std::string, std::string> previous;
    for (const Expr& read : map_.loads()) {
      if (!map_.writes(read->name) || ir::level_shift(read) != (downward ? -1 : 1)) continue;
      previous[read->name] = values_.carried[read] = frame_.identifiers().fresh(read->name + "_previous");
      code.line("{} {}{{}};", values_.type_of(read->type), previous[read->name]);
    }
    code.open("for (int64_t k = {})",
              downward ? "levels.begin; k < levels.end; ++k" : "levels.end - 1; k >= levels.begin; --k");
    if (axis_ == LaneAxis::elements) prefetch_next_tile(code);
    const auto results = values_.compute(map_.body, code);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::string& field = map_.body[i].field;
      if (axis_ == LaneAxis::elements) {
        code.line("sb::scatter({} + k, {}, {});", frame_.field(field), own_column(field), results[i].value);
      } else {
        code.line("({})[k] = {};", own_column(field), results[i].value);
      }
      if (previous.contains(field)) code.line("{} = {};", previous[field], results[i].value);
    }
    code.close();
  }

  KernelFrame& frame_;
  const ir::Program& program_;
  const ir::Map& map_;
  std::span<const ir::Map> kernel_;
  LaneAxis axis_;
  ValueWriter values_;
  Code piece_ranges_;
  std::set<std::tuple<std::string, Expr, int>> prefetched_;
};

}  // namespace

std::string write_range(KernelFrame& frame, const ir::Range& range) {
  ValueWriter values(frame, LaneAxis::none);
  const std::string begin = values.value(range.begin);
  return fmt::format("{{{}, {}}}", begin, values.value(range.end));
}

void write_map(KernelFrame& frame, const ir::Map& map, std::span<const ir::Map> kernel, Code& code) {
  MapWriter(frame, map, kernel).write(code);
}

}  // namespace stencilbench::codegen
