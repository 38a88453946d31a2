#include "optimizer/codegen/kernel_scope.hpp"

#include <algorithm>

#include "optimizer/ir/printer.hpp"

namespace stencilbench::codegen {

ProgramScope::ProgramScope(const ir::Program& program, std::vector<Argument>& bundle_arguments)
    : arguments(bundle_arguments) {
  for (const ElementKind kind : all_element_kinds) elements[kind] = identifiers.fresh(ir::index_name(kind));
  // The stencil's own names are claimed first, so that helpers yield to them.
  for (const Argument& argument : program.arguments) identifier_of[argument.name] = identifiers.fresh(argument.name);
  for (const TableInfo& table : all_tables)
    identifier_of[std::string(table.name)] = identifiers.fresh(std::string(table.name));
}

KernelScope::KernelScope(const ir::Program& program, const ir::Kernel& kernel, ProgramScope& shared)
    : program_(program), kernel_(kernel), shared_(shared), identifiers_(&shared.identifiers) {}

std::size_t KernelScope::index_of(const Argument& argument) {
  const Argument& memory =
      argument.role == Role::temporary ? program_.argument(program_.storage_of(argument.name)) : argument;
  const auto [place, is_new] = shared_.place_of.emplace(memory.name, shared_.arguments.size());
  if (is_new) shared_.arguments.push_back(memory);
  return place->second;
}

bool KernelScope::is_written(const std::string& field) const {
  return std::any_of(maps().begin(), maps().end(), [&](const ir::Map& map) {
    return map.writes(field) || (map.product && map.product->packed == field);
  });
}

std::string KernelScope::named(const Argument& argument) {
  const std::string& identifier = shared_.identifier_of.at(argument.name);
  if (declared_.insert(argument.name).second) declare(argument, identifier);
  return identifier;
}

std::string KernelScope::scalar(const std::string& name) {
  const auto& fixed = program_.preconditions.fixed;
  return fixed.contains(name) ? std::to_string(fixed.at(name)) : named(program_.argument(name));
}

}  // namespace stencilbench::codegen
