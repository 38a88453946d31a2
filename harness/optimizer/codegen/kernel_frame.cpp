#include "optimizer/codegen/kernel_frame.hpp"

#include <algorithm>

#include "optimizer/ir/printer.hpp"

namespace stencilbench::codegen {
namespace {

const char* stored_type(ValueType type) {
  return type == ValueType::real ? "double" : type == ValueType::integer ? "int32_t" : "uint8_t";
}

std::int64_t origin_of(const Shape& shape) { return shape.levels ? padded_levels(-shape.levels->first) : 0; }

}  // namespace

KernelFrame::KernelFrame(const ir::Program& program, std::span<const ir::Map> maps, std::vector<Argument>& arguments,
                         int tile_columns)
    : program_(program), maps_(maps), arguments_(arguments), tile_columns_(tile_columns) {
  for (const ElementKind kind : all_element_kinds) elements_[kind] = identifiers_.fresh(ir::index_name(kind));
  // The stencil's own names are claimed first, so that helpers yield to them.
  for (const Argument& argument : program.arguments) identifier_of_[argument.name] = identifiers_.fresh(argument.name);
  for (const TableInfo& table : all_tables)
    identifier_of_[std::string(table.name)] = identifiers_.fresh(std::string(table.name));
}

std::size_t KernelFrame::index_of(const Argument& argument) {
  const std::size_t index = std::find(arguments_.begin(), arguments_.end(), argument) - arguments_.begin();
  if (index == arguments_.size()) arguments_.push_back(argument);
  return index;
}

std::string KernelFrame::scalar(const std::string& name) {
  if (program_.preconditions.fixed.contains(name)) return std::to_string(program_.preconditions.fixed.at(name));
  const Argument& argument = program_.argument(name);
  if (declared_.insert(name).second) {
    const std::string_view type = argument.type == ValueType::integer ? "int64_t" : name_of(argument.type);
    head_.line("const {} {} = *sb::data<const {}>(call, {});", type, identifier_of_.at(name),
               stored_type(argument.type), index_of(argument));
  }
  return identifier_of_.at(name);
}

std::string KernelFrame::table(Table which) {
  const Argument argument = table_argument(which);
  if (declared_.insert(argument.name).second) {
    head_.line("const int32_t* __restrict {} = sb::data<const int32_t>(call, {});", identifier_of_.at(argument.name),
               index_of(argument));
  }
  return identifier_of_.at(argument.name);
}

std::string KernelFrame::field(const std::string& name) {
  const std::string& identifier = identifier_of_.at(name);
  if (!declared_.insert(name).second) return identifier;
  const Argument& argument = program_.argument(name);
  if (program_.tile_local.contains(name)) {
    const std::int64_t origin = origin_of(argument.shape);
    const ir::Map* producer = producer_on_demand(name);
    const std::string columns =
        producer != nullptr ? names_of(*producer).cache + ".capacity" : std::to_string(tile_columns_);
    head_.line("{0}* const {1} = SB_TILE({0}, {2}*{3}){4};", stored_type(argument.type), identifier, columns,
               column_size(argument.shape), origin == 0 ? "" : fmt::format(" + {}", origin));
  } else {
    const bool written = std::any_of(maps_.begin(), maps_.end(), [&](const ir::Map& map) { return map.writes(name); });
    head_.line("{0}{1}* __restrict {2} = sb::data<{0}{1}>(call, {3});", written ? "" : "const ",
               stored_type(argument.type), identifier, index_of(program_.argument(program_.storage_of(name))));
  }
  return identifier;
}

std::string KernelFrame::column_size(const Shape& shape) {
  if (!shape.levels) return "1";
  std::string& name = column_sizes_[*shape.levels];
  if (!name.empty()) return name;
  const auto [first, past] = *shape.levels;
  name = identifiers_.fresh(first != 0 || past > 1 ? "long_column" : past == 1 ? "half_column" : "full_column");
  head_.line("const int64_t {} = {}sb::padded({}{});", name,
             first == 0 ? "" : fmt::format("{} + ", padded_levels(-first)), scalar(builtin::nlev),
             past == 0 ? "" : fmt::format(" + {}", past));
  return name;
}

std::string KernelFrame::element_stride(const Shape& shape) {
  if (!shape.slots) return column_size(shape);
  return std::to_string(info(*shape.slots).width) + (shape.levels ? "*" + column_size(shape) : "");
}

std::string KernelFrame::transposed(const std::string& field) {
  std::string& name = transposed_[field];
  if (!name.empty()) return name;
  const Shape& shape = program_.argument(field).shape;
  name = identifiers_.fresh(field + "_by_level");
  head_.line("double* const {} = SB_TILE(double, ({} + {})*sb::lanes) + {}*sb::lanes;", name, column_size(shape),
             2 * max_level_margin, origin_of(shape) + max_level_margin);
  return name;
}

std::string KernelFrame::recent_list(const std::string& field) {
  std::string name = identifiers_.fresh(field + "_fetched");
  head_.line("int32_t* const {} = SB_TILE(int32_t, sb::recent_elements);", name);
  return name;
}

const ir::Map* KernelFrame::producer_on_demand(const std::string& field) const {
  const auto producer =
      std::find_if(maps_.begin(), maps_.end(), [&](const ir::Map& map) { return map.on_demand && map.writes(field); });
  return producer == maps_.end() ? nullptr : &*producer;
}

const KernelFrame::OnDemandNames& KernelFrame::names_of(const ir::Map& on_demand) {
  OnDemandNames& names = on_demand_[&on_demand];
  if (!names.cache.empty()) return names;
  const std::string& field = on_demand.body[0].field;
  names = {identifiers_.fresh(field + "_cache"), identifiers_.fresh("make_" + field),
           identifiers_.fresh("prefetch_for_" + field)};
  head_.line("sb::column_cache {}({});", names.cache, column_size(program_.argument(field).shape));
  return names;
}

}  // namespace stencilbench::codegen
