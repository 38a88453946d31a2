#include "optimizer/codegen/cpu/prefetch_writer.hpp"

namespace stencilbench::codegen {

std::string PrefetchWriter::elements_on(const std::string& field, int count) {
  if (count == 0) return "";
  return fmt::format(" + {}*{}", count, frame_.element_stride(frame_.program().argument(field).shape));
}

void PrefetchWriter::write_for_partial_lines(const std::string& field, const std::string& written, ValueWriter& values,
                                             Code& code) {
  if (frame_.schedule().prefetch_distance == 0) return;
  code.line("sb::prefetch_partial_lines<{}>({}{}, {});", cache_level(), values.column(field, ir::element(), 0),
            elements_on(field, frame_.schedule().prefetch_distance), written);
}

void PrefetchWriter::write_for_element(Code& code) {
  ValueWriter values(frame_, map_, LaneAxis::none);
  Code lines;
  write_rows(values, lines);
  write_stray_lines(values, lines);
  for (const Plan::NeighbourColumns& columns : plan_.neighbour_columns) write_new_columns(columns, values, lines);
  write_masked_lines(values, lines);
  code.append(values.per_element);
  code.append(lines);
}

void PrefetchWriter::write_rows(ValueWriter& values, Code& code) {
  for (const auto& [array, element] : plan_.rows) {
    const std::string index = values.value(element);
    const std::string name = frame_.named(array);
    code.line("sb::prefetch<{}>({} + ({})*{});", cache_level(), name, index, frame_.element_stride(array.shape));
  }
}

void PrefetchWriter::write_stray_lines(ValueWriter& values, Code& code) {
  for (const auto& [column, level] : plan_.stray_levels) {
    const std::string start = values.column(column.field, plan_.ahead, column.slot);
    code.line("sb::prefetch_line({} + ({}));", start, values.value(level));
  }
}

void PrefetchWriter::write_new_columns(const Plan::NeighbourColumns& columns, ValueWriter& values, Code& code) {
  const std::string recent = frame_.recent_list(columns.levels.begin()->first.field);
  for (const ir::Expr& element : columns.elements) {
    const std::string index = values.value(element);
    code.open("if (sb::is_new<{}>({}, {}))", frame_.schedule().prefetch_history, recent, index);
    std::set<const ir::Map*> producers;
    for (const auto& [column, levels] : columns.levels) {
      if (const ir::Map* producer = ir::producer_on_demand(frame_.maps(), column.field)) {
        if (producers.insert(producer).second)
          code.line("{}(sb::max({}, 0));", frame_.names_of(*producer).prefetch, index);
        continue;
      }
      const Addressing addressing = frame_.addressing(frame_.program().argument(column.field).shape);
      const std::string range = values.range(levels);
      const std::string slot =
          column.slot == 0 ? "" : fmt::format(" + {}*{}", column.slot, addressing.stride(FieldIndex::slot));
      const std::string stride = addressing.stride(FieldIndex::element);
      code.line("sb::prefetch_levels<{}>({} + ({})*{}{}, {});", cache_level(), frame_.field(column.field), index,
                stride, slot, range);
    }
    code.close();
  }
}

void PrefetchWriter::write_masked_lines(ValueWriter& values, Code& code) {
  for (const auto& [mask, columns] : plan_.masked_columns) {
    std::string starts;
    for (const auto& [field, slot] : columns) starts += ", " + values.column(field, plan_.ahead, slot);
    const std::string levels = values.range(map_.levels);
    code.line("sb::prefetch_where<{}>({}, {}{});", cache_level(), values.column(mask->name, plan_.ahead, mask->slot),
              levels, starts);
  }
}

void PrefetchWriter::write_line(const Plan::Access& access, ValueWriter& values, Code& code) {
  const auto planned = plan_.lines.find(access);
  if (planned == plan_.lines.end() || !fetched_.insert(access).second) return;
  const auto& [field, element, slot] = access;
  const std::string past = elements_on(field, planned->second.lead);
  code.line("sb::prefetch<{}>({}{} + k);", cache_level(), values.column(field, planned->second.element, slot), past);
}

void PrefetchWriter::write_for_load(const ir::Expr& load, ValueWriter& values, Code& code) {
  if (ir::level_shift(load)) write_line({load->name, load[0], load->slot}, values, code);
}

void PrefetchWriter::write_for_store(const ir::Assignment& store, ValueWriter& values, Code& code) {
  if (lowering::is_prefetched(map_, store, frame_.schedule()))
    write_line({store.field, ir::element(), 0}, values, code);
}

void PrefetchWriter::write_for_next_tile(const std::string& level, Code& code) {
  for (const std::string& field : plan_.next_tile) {
    const std::string stride = frame_.element_stride(frame_.program().argument(field).shape);
    code.line("sb::prefetch_share<{0}>({1} + ({2} + sb::lanes)*{3}, {3}, {4});", cache_level(), frame_.field(field),
              frame_.element(map_.kind), stride, level);
  }
}

}  // namespace stencilbench::codegen
