#include "driver/foreign/bundle_builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "measure/inputs/scalars.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline driver {
namespace {

bool is_native_floating(NativeType type) { return type == NativeType::float64 || type == NativeType::float32; }

}  // namespace

ForeignBundleBuilder::ForeignBundleBuilder(const ForeignCall& call) : call_(call) {
  // The strides follow from these.
  for (const auto& [name, size] : size_scalars(call.counts, call.levels))
    bundle.preconditions.fixed[name] = static_cast<std::int64_t>(size);
}

std::optional<Argument> ForeignBundleBuilder::find_array(const std::string& name) const {
  const Argument* field = call_.stencil.program.find(call_.stencil.inside_name(name));
  if (field != nullptr && field->is_field()) return *field;
  const std::optional<Table> table = find_table(name);
  return table ? std::optional(table_argument(*table)) : std::nullopt;
}

std::optional<Argument> ForeignBundleBuilder::find_scalar(const std::string& name) const {
  const Stencil& stencil = call_.stencil;
  const std::string inside = stencil.inside_name(name);
  if (stencil.switch_types.contains(inside)) return Argument{inside, Role::scalar, stencil.switch_types.at(inside)};
  for (const ScalarSetup& setup : stencil.scalars) {
    if (setup.name == inside && !setup.is_property) return Argument{inside, Role::scalar, setup.type};
  }
  if (bundle.preconditions.fixed.contains(inside)) return Argument{inside, Role::scalar, ValueType::integer};
  return std::nullopt;
}

std::vector<std::string> ForeignBundleBuilder::known_names() const {
  std::vector<std::string> names;
  for (const Argument& argument : call_.stencil.program.arguments) {
    if (argument.role != Role::temporary) names.push_back(call_.stencil.outside_name(argument.name));
  }
  for (const auto& entry : call_.stencil.switch_types) names.push_back(call_.stencil.outside_name(entry.first));
  for (const TableInfo& table : all_tables) names.emplace_back(table.name);
  return names;
}

ForeignArray ForeignBundleBuilder::arrange(const Argument& argument, NativeType type, const IndexOrder& order,
                                           std::int64_t block_size) const {
  if (!can_pass_as(argument.type, type)) {
    const bool are_floating = is_floating(argument.type) && is_native_floating(type);
    fail("it holds {} there, but {} in the stencil{}", name_of(type), name_of(argument.type),
         are_floating ? "; --precision must be the one that the code was built with" : "");
  }
  const Layout extents(argument.shape, call_.counts, call_.levels);
  const bool has_blocks = argument.shape.elements && contains(order, ArrayIndex::block);
  const std::int64_t multiple = argument.shape.elements ? std::max<std::int64_t>(block_size, 1) : 1;
  const std::int64_t padded = (extents.elements + multiple - 1) / multiple * multiple;
  ForeignArray array{.argument = argument.name, .type = type, .block_size = has_blocks ? block_size : padded};
  const auto add_index = [&](bool is_present, std::int64_t& stride, std::int64_t extent) {
    if (!is_present) return;
    stride = array.size;
    array.size *= extent;
  };
  for (const ArrayIndex index : order) {
    switch (index) {
      case ArrayIndex::element:
        add_index(has_index(argument.shape, FieldIndex::element), array.element_stride, array.block_size);
        break;
      case ArrayIndex::slot: add_index(argument.shape.slots.has_value(), array.slot_stride, extents.slots); break;
      case ArrayIndex::level: add_index(argument.shape.levels.has_value(), array.level_stride, extents.levels()); break;
      case ArrayIndex::block:
        add_index(has_blocks, array.block_stride, (extents.elements + array.block_size - 1) / array.block_size);
        break;
    }
  }
  return array;
}

ForeignParameter ForeignBundleBuilder::pass_array(const Argument& argument, const ForeignArray& array) {
  const auto same = std::find(code.arrays.begin(), code.arrays.end(), array);
  const auto position = static_cast<int>(same - code.arrays.begin());
  const bool is_taken = contains(bundle.arguments, argument);
  if (same == code.arrays.end()) {
    if (is_taken && argument.is_output()) fail("an output cannot be passed in two layouts");
    code.arrays.push_back(array);
  }
  if (!is_taken) bundle.arguments.push_back(argument);
  return {.kind = ForeignParameter::Kind::array, .type = array.type, .array = position};
}

ForeignParameter ForeignBundleBuilder::pass_unused_array(NativeType type) {
  constexpr std::int64_t more_than_slots = 16;
  const ElementCounts& counts = call_.counts;
  const std::int64_t size = std::max({counts.cells, counts.edges, counts.vertices}) + call_.levels + more_than_slots;
  code.arrays.push_back({.type = type, .size = size});
  return {.kind = ForeignParameter::Kind::array, .type = type, .array = static_cast<int>(code.arrays.size()) - 1};
}

ForeignParameter ForeignBundleBuilder::pass_scalar(const Argument& scalar, NativeType type, bool by_reference) {
  const bool is_lossy = is_floating(scalar.type)
                            ? !is_native_floating(type)
                            : is_whole(scalar.type) &&
                                  (type == NativeType::boolean || size_of(container_of(type)) < size_of(scalar.type));
  if (is_lossy || type == NativeType::float16)
    fail("it is a scalar of type {} there, but {} in the stencil", name_of(type), name_of(scalar.type));
  return {.kind = ForeignParameter::Kind::scalar, .type = type, .scalar = scalar.name, .by_reference = by_reference};
}

Bundle ForeignBundleBuilder::finish() {
  describe_foreign_code(code, bundle);
  return std::move(bundle);
}

ForeignParameter pass_constant(double value, NativeType type, bool by_reference) {
  const double largest = type == NativeType::boolean ? 1
                         : type == NativeType::int32 ? std::numeric_limits<std::int32_t>::max()
                                                     : 1e18;
  const bool fits =
      is_native_floating(type) ? std::isfinite(value) : value == std::floor(value) && std::fabs(value) <= largest;
  if (!fits || type == NativeType::float16) fail("{} is no value of type {}", value, name_of(type));
  return {.type = type, .value = value, .by_reference = by_reference};
}

}  // namespace stencilbench::inline driver
