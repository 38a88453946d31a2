#include "optimizer/codegen/cpu/kernel_frame.hpp"

namespace stencilbench::codegen {
namespace {

const char* stored_type(ValueType type) {
  switch (type) {
    case ValueType::real: return "double";
    case ValueType::integer: return "int32_t";
    case ValueType::boolean: return "uint8_t";
    case ValueType::single: return "float";
    case ValueType::half: return "sb::half";
    case ValueType::int64: return "int64_t";
  }
  unknown_value_type();
}

}  // namespace

void KernelFrame::declare(const Argument& argument, const std::string& identifier) {
  const char* stored = stored_type(argument.type);
  if (argument.role == Role::scalar) {
    const std::string_view type = is_whole(argument.type) ? "int64_t" : name_of(argument.type);
    head().line("const {} {} = *sb::data<const {}>(call, {});", type, identifier, stored, index_of(argument));
  } else if (program().tile_local.contains(argument.name)) {
    const std::int64_t origin = levels_contiguous.levels_before_zero(argument.shape);
    const ir::Map* producer = ir::producer_on_demand(maps(), argument.name);
    const std::string columns =
        producer != nullptr ? names_of(*producer).cache + ".capacity" : std::to_string(schedule().tile_columns);
    head().line("{0}* const {1} = SB_TILE({0}, {2}*{3}){4};", stored, identifier, columns, column_size(argument.shape),
                origin == 0 ? "" : fmt::format(" + {}", origin));
  } else {
    head().line("{0}{1}* __restrict {2} = sb::data<{0}{1}>(call, {3});", is_written(argument.name) ? "" : "const ",
                stored, identifier, index_of(argument));
  }
}

std::string KernelFrame::column_size(const Shape& shape) {
  if (!shape.levels) return "1";
  std::string& name = column_sizes_[*shape.levels];
  if (!name.empty()) return name;
  const auto [first, past] = *shape.levels;
  name = identifiers().fresh(first != 0 || past > 1 ? "long_column" : past == 1 ? "half_column" : "full_column");
  head().line("const int64_t {} = {}sb::padded({}{});", name,
              first == 0 ? "" : fmt::format("{} + ", levels_contiguous.levels_before_zero(shape)),
              scalar(builtin::nlev), past == 0 ? "" : fmt::format(" + {}", past));
  return name;
}

Addressing KernelFrame::addressing(const Shape& shape) {
  return {levels_contiguous, shape, [this, shape] { return column_size(shape); }};
}

std::string KernelFrame::transposed(const std::string& field) {
  std::string& name = transposed_[field];
  if (!name.empty()) return name;
  const Shape& shape = program().argument(field).shape;
  name = identifiers().fresh(field + "_by_level");
  head().line("{0}* const {1} = SB_TILE({0}, ({2} + {3})*sb::lanes) + {4}*sb::lanes;",
              stored_type(program().argument(field).type), name, column_size(shape), 2 * max_level_margin,
              levels_contiguous.levels_before_zero(shape) + max_level_margin);
  return name;
}

std::string KernelFrame::recent_list(const std::string& field) {
  std::string name = identifiers().fresh(field + "_fetched");
  head().line("int32_t* const {} = SB_TILE(int32_t, {});", name, schedule().prefetch_history);
  return name;
}

const KernelFrame::OnDemandNames& KernelFrame::names_of(const ir::Map& on_demand) {
  OnDemandNames& names = on_demand_[&on_demand];
  if (!names.cache.empty()) return names;
  const std::string& field = on_demand.body[0].field;
  names = {identifiers().fresh(field + "_cache"), identifiers().fresh("make_" + field),
           identifiers().fresh("prefetch_for_" + field)};
  head().line("sb::column_cache<{}, {}, {}> {}({});", schedule().ring_columns, ring_reserve, schedule().ring_tags,
              names.cache, column_size(program().argument(field).shape));
  return names;
}

}  // namespace stencilbench::codegen
