#pragma once

#include <string_view>

#include "mesh/mesh.hpp"

namespace stencilbench {

/// Throws a UserError unless the table has one row for each element of `mesh.counts`, every index is in range, and
/// it has skip values only if it may. The message starts with `source_name` and gives element, slot and value.
void check_table(const Mesh& mesh, Table table, std::string_view source_name);

/// Builds C2E2CO, E2C2V, E2C2E and E2C2EO from the other tables, which must have passed check_table.
/// Throws a UserError that starts with `source_name` where those contradict each other.
void derive_tables(Mesh& mesh, std::string_view source_name);

}  // namespace stencilbench
