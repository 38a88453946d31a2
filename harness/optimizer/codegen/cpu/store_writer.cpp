#include "optimizer/codegen/cpu/store_writer.hpp"

#include "support/text.hpp"

namespace stencilbench::codegen {

StoreWriter::StoreWriter(KernelFrame& frame, const ir::Map& map, ValueWriter& values, PrefetchWriter& prefetches)
    : frame_(frame), map_(map), values_(values), prefetches_(prefetches) {
  for (const ir::Assignment& store : map.body) {
    if (!ir::streams(map, store.field, frame.schedule())) continue;
    const std::string written = written_range(store.field, ir::written_levels(store).value());
    const std::string column = values.column(store.field, ir::element(), 0);
    Streamed streamed{"sb::as_they_come()", frame.identifiers().fresh(store.field + "_lines")};
    values.per_element.line("const sb::range {} = sb::whole_lines({}, {});", streamed.whole_lines, column, written);
    if (frame.schedule().whole_line_stores) {
      streamed.sender = frame.identifiers().fresh(store.field + "_line");
      frame.head().line("sb::line_at_once {}{{}};", streamed.sender);
    }
    prefetches.write_for_partial_lines(store.field, written, values, values.per_element);
    streamed_[store.field] = streamed;
  }
}

std::string StoreWriter::written_range(const std::string& field, const ir::WrittenLevels& written) {
  std::string& name = written_ranges_[written.condition];
  if (!name.empty()) return name;
  name = frame_.identifiers().fresh(field + "_written");
  ValueWriter scalars(frame_, map_, LaneAxis::none);
  const std::string levels = scalars.range(map_.levels);
  frame_.head().line("sb::range {}{};", name, levels);
  if (ir::is_true(written.condition)) return name;

  Code search;
  search.open("{} = sb::longest_run({}, [&](int64_t k)", name, levels);
  const std::string holds = scalars.compute({{field, written.condition}}, search)[0].value;
  search.line("return {};", holds);
  search.close(");");
  if (written.column_tests.empty()) {
    frame_.head().append(search);
    return name;
  }
  std::vector<std::string> tests;
  tests.reserve(written.column_tests.size());
  for (const ir::Expr& test : written.column_tests) tests.push_back(scalars.value(test));
  const std::string last = frame_.identifiers().fresh(field + "_zone");
  frame_.head().line("int {} = -1;", last);
  values_.per_element.append(scalars.per_element);
  values_.per_element.open("if (sb::answers_changed({}, {}))", last, join(tests, ", "));
  values_.per_element.append(search);
  values_.per_element.close();
  return name;
}

void StoreWriter::write(const ir::Assignment& store, const ValueWriter::Computed& result, bool whole, Code& code) {
  const auto& [value, condition] = result;
  const std::string column = values_.column(store.field, ir::element(), 0);
  prefetches_.write_for_store(store, values_, code);
  // Nothing selects a tile's other levels, and a whole store can be forwarded to the load that soon follows.
  const bool in_tile = !whole && frame_.program().tile_local.contains(store.field);
  if (in_tile && condition.empty()) return code.line("sb::store_in_tile({} + k, {}, live);", column, value);
  const std::string mask = whole ? condition : condition.empty() ? "live" : "live & " + condition;
  const auto streamed = streamed_.find(store.field);
  if (streamed == streamed_.end()) {
    mask.empty() ? code.line("sb::store({} + k, {});", column, value)
                 : code.line("sb::store_where({} + k, {}, {});", column, value, mask);
    return;
  }
  const auto& [sender, lines] = streamed->second;
  mask.empty() ? code.line("sb::stream({}, {}, k, {});", sender, column, value)
               : code.line("sb::stream_where({}, {}, k, {}, {}, {});", sender, column, value, lines, mask);
}

std::string StoreWriter::within_whole_lines(const ir::Body& piece, std::string levels) const {
  for (const ir::Assignment& store : piece) {
    if (ir::is_true(store.condition) && streamed_.contains(store.field))
      levels = fmt::format("sb::overlap({}, {})", levels, streamed_.at(store.field).whole_lines);
  }
  return levels;
}

}  // namespace stencilbench::codegen
