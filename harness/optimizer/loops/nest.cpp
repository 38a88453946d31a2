#include "optimizer/loops/nest.hpp"

#include <algorithm>

#include "mesh/layout.hpp"
#include "optimizer/ir/printer.hpp"

namespace stencilbench::loops {

ProgramScope::ProgramScope(const ir::Program& of) : program(of) {
  for (const ElementKind kind : all_element_kinds) elements[kind] = identifiers.fresh(ir::index_name(kind));
  // The stencil's own names are claimed first, so that helpers yield to them.
  for (const Argument& argument : program.arguments) identifier_of[argument.name] = identifiers.fresh(argument.name);
  for (const TableInfo& table : all_tables)
    identifier_of[std::string(table.name)] = identifiers.fresh(std::string(table.name));
}

Nest::Nest(ProgramScope& shared, const ir::Kernel& of)
    : program(shared.program), kernel(of), schedule(of.schedule), shared_(shared), identifiers_(&shared.identifiers) {}

Value Nest::fresh(const std::string& name, Type type, Varies varies) {
  return variable(identifiers_.fresh(name), type, varies);
}

Value Nest::variable_for(const Value& value) {
  const char* unnamed = value->type.of == ValueType::boolean ? "holds" : "t";
  return fresh(value->hint.empty() ? unnamed : value->hint, value->type, value->varies);
}

Value Nest::once(const std::string& name, Type type, Varies varies) {
  Value& known = once_[name];
  if (!known) known = fresh(name, type, varies);
  return known;
}

Value Nest::in_head(const std::string& name, const Value& value) {
  Value& known = in_head_[value->digest];
  if (known) return known;
  known = fresh(name, value->type, Varies::never);
  head.emplace_back(Let{known, value});
  return known;
}

Value Nest::element(const ir::Map& map) const {
  return variable(shared_.elements.at(map.kind), index_type, Varies::with_element);
}

Value Nest::parameter(const Argument& argument, Form form) {
  Value named = variable(shared_.identifier_of.at(argument.name), {argument.type, form}, Varies::never);
  const auto is_same = [&](const Parameter& known) { return known.variable->name == named->name; };
  if (program.tile_local.contains(argument.name) || std::any_of(parameters.begin(), parameters.end(), is_same))
    return named;
  const Argument& memory =
      argument.role == Role::temporary ? program.argument(program.storage_of(argument.name)) : argument;
  const auto [place, is_new] = shared_.place_of.emplace(memory.name, shared_.arguments.size());
  if (is_new) shared_.arguments.push_back(memory);
  const bool is_written = std::any_of(kernel.maps.begin(), kernel.maps.end(), [&](const ir::Map& map) {
    return map.writes(argument.name) || (map.product && map.product->packed == argument.name);
  });
  parameters.push_back({named, memory.name, place->second, is_written});
  return named;
}

Value Nest::scalar(const std::string& name) {
  const auto& fixed = program.preconditions.fixed;
  return fixed.contains(name) ? Value(fixed.at(name)) : parameter(program.argument(name), Form::number);
}

Value Nest::array(const Argument& argument) { return parameter(argument, Form::pointer); }

Value Nest::padded_extent(const Shape& shape) {
  if (is_on_gpu()) {
    const Value count = scalar(shape.is_matrix ? builtin::nlev : builtin::count_of(*shape.elements));
    const std::string of(shape.is_matrix ? "matrix" : name_of(*shape.elements));
    return in_head(of + "_pitch", call("pitch", index_type, {count}));
  }
  if (!shape.levels) return 1;
  const auto [first, past] = *shape.levels;
  const Value from_zero = call("padded", {ValueType::int64}, {scalar(builtin::nlev) + past});
  const char* name = first != 0 || past > 1 ? "long_column" : past == 1 ? "half_column" : "full_column";
  return in_head(name, levels_contiguous.levels_before_zero(shape) + from_zero);
}

Value Nest::offset(const Shape& shape, const Value& element, int slot, const Value& level) {
  const LayoutRule& rule = is_on_gpu() ? elements_contiguous : levels_contiguous;
  const auto extent = [&](FieldIndex index) {
    if (index == rule.contiguous()) return padded_extent(shape);
    // In either rule the slots lie between the other two indices.
    const double slots = info(*shape.slots).width;
    return Value(Term{.type = {is_on_gpu() ? ValueType::integer : ValueType::int64}, .number = slots});
  };
  Value sum = 0;
  for (const FieldIndex index : rule.slowest_first) {
    if (!has_index(shape, index)) continue;
    if (!is_constant(sum, 0)) sum = sum * extent(index);
    sum = sum + (index == FieldIndex::element ? element : index == FieldIndex::slot ? Value(slot) : level);
  }
  return sum;
}

void Nest::allocate_columns(const Value& variable, const std::string& field, const Value& count) {
  const Shape& shape = program.argument(field).shape;
  const Value size = count * padded_extent(shape);
  head.emplace_back(Allocate{variable, {size}, levels_contiguous.levels_before_zero(shape)});
}

void for_each_map(Nest& nest, const std::function<void(const ir::Map&, Statement&, Statement&)>& rewrite) {
  for_each_statement(nest.body, [&](Statement& region) {
    Statement* elements = loop_over(Axis::elements, region.body);
    if (region.as<Region>() != nullptr && elements != nullptr) rewrite(*region.as<Region>()->map, region, *elements);
  });
}

}  // namespace stencilbench::loops
