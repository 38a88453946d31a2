#include "optimizer/codegen/cpu/map_writer.hpp"

#include "optimizer/codegen/cpu/store_writer.hpp"

namespace stencilbench::codegen {
namespace {

class MapWriter {
 public:
  MapWriter(KernelFrame& frame, const ir::Map& map)
      : frame_(frame),
        map_(map),
        has_levels_(frame.program().has_levels(map)),
        values_(frame, map, has_levels_ ? LaneAxis::levels : LaneAxis::none),
        prefetches_(frame, map),
        stores_(frame, map, values_, prefetches_) {
    has_levels_ ? write_vector_loops(level_loops_) : write_single_values(level_loops_);
  }

  void write_loop(Code& code) {
    write_ranges(code);
    code.open("for (int64_t {0} = part.begin; {0} < part.end; ++{0})", frame_.element(map_.kind));
    prefetches_.write_for_element(code);
    write_column(code);
    code.close();
  }

  void write_functions(Code& code) {
    const KernelFrame::OnDemandNames& names = frame_.names_of(map_);
    code.open("const auto {} = [=](int64_t {}, int64_t slot) SB_APART", names.compute, frame_.element(map_.kind));
    write_ranges(code);
    write_column(code);
    code.close(";");
    if (frame_.schedule().prefetch_distance == 0) return;
    code.open("const auto {} = [=](int64_t {}) SB_APART", names.prefetch, frame_.element(map_.kind));
    prefetches_.write_for_element(code);
    code.close(";");
  }

 private:
  std::string own_column(const std::string& field) { return values_.column(field, ir::element(), 0); }

  void write_ranges(Code& code) {
    if (has_levels_) code.line("const sb::range levels{};", values_.range(map_.levels));
    code.append(piece_ranges_);
  }

  void write_column(Code& code) const {
    code.append(values_.per_element);
    code.append(level_loops_);
  }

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
      for (const ir::Expr& node : scopes.nodes()) {
        if (node->op == ir::Op::load && scopes.scope_of(node) == scope)
          prefetches_.write_for_load(node, values_, lines);
      }
    };
    code.open("for (int64_t k = sb::vector_start(levels.begin); k < levels.end;{})",
              map_.pieces.empty() ? " k += sb::lanes" : "");
    for (const ir::LevelPiece& piece : map_.pieces) {
      const std::string range = range_of(piece);
      code.open("if ({}sb::fits(k, {}))", piece.elements ? zone_test(*piece.elements) + " && " : "", range);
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

  /// The variable that holds the levels of a piece's loop.
  std::string range_of(const ir::LevelPiece& piece) {
    std::string all = piece.levels == map_.levels ? "levels" : frame_.identifiers().fresh("piece");
    if (all != "levels") piece_ranges_.line("const sb::range {}{};", all, values_.range(piece.levels));
    const std::string in_lines = stores_.within_whole_lines(piece.body, all);
    if (in_lines == all) return all;
    std::string name = frame_.identifiers().fresh("streamed_piece");
    values_.per_element.line("const sb::range {} = {};", name, in_lines);
    return name;
  }

  /// The variable that says whether the element lies in the range.
  std::string zone_test(const ir::Range& elements) {
    std::string& name = zone_tests_[{elements.begin, elements.end}];
    if (!name.empty()) return name;
    name = frame_.identifiers().fresh("in_zone");
    const std::string range = values_.range(elements);
    values_.per_element.line("const bool {} = sb::contains({}, {});", name, range, frame_.element(map_.kind));
    return name;
  }

  void write_vector_body(const ir::Body& body, bool masked, Code& code) {
    prefetches_.start_body();
    values_.tries_near_levels = !masked;
    const auto results = values_.compute(body, code);
    for (std::size_t i = 0; i < body.size(); ++i) stores_.write(body[i], results[i], !masked, code);
  }

  KernelFrame& frame_;
  const ir::Map& map_;
  bool has_levels_;
  ValueWriter values_;
  PrefetchWriter prefetches_;
  StoreWriter stores_;
  std::map<std::pair<ir::Expr, ir::Expr>, std::string> zone_tests_;
  Code piece_ranges_;
  Code level_loops_;
};

}  // namespace

void write_map(KernelFrame& frame, const ir::Map& map, Code& code) { MapWriter(frame, map).write_loop(code); }

void write_map_on_demand(KernelFrame& frame, const ir::Map& map, Code& code) {
  MapWriter(frame, map).write_functions(code);
}

}  // namespace stencilbench::codegen
