#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "mesh/mesh.hpp"

namespace stencilbench::inline mesh {

/// The slots of one element.
inline std::span<const std::int32_t> neighbours(const Mesh& mesh, Table table, std::int64_t element) {
  const std::size_t width = info(table).width;
  return std::span(mesh.table(table)).subspan(element * width, width);
}
inline std::span<std::int32_t> neighbours(Mesh& mesh, Table table, std::int64_t element) {
  const std::size_t width = info(table).width;
  return std::span(mesh.table(table)).subspan(element * width, width);
}

/// Gives the table one row of skip values for each element of `mesh.counts`.
void clear_table(Mesh& mesh, Table table);

/// Throws a UserError that starts with `source_name` if a mesh of this size is past 32-bit indices or would not fit
/// in memory. The counts are doubles so that any size can be asked about.
ElementCounts checked_counts(double cells, double edges, double vertices, std::string_view source_name);

/// Whether `entry` is an index in range, or a skip value in a table that may have them.
inline bool is_valid_entry(const Mesh& mesh, Table table, std::int32_t entry) {
  return entry == skip_value ? info(table).may_skip : entry >= 0 && entry < mesh.counts[info(table).target];
}

/// Throws a UserError unless the table has one row for each element of `mesh.counts` and only valid entries.
/// The message starts with `source_name` and gives element, slot and value.
void check_table(const Mesh& mesh, Table table, std::string_view source_name);

/// Fills `extended` with each element followed by its row of `inner`.
void prepend_origin(Mesh& mesh, Table inner, Table extended);
/// The reverse.
void drop_origin(Mesh& mesh, Table extended, Table inner);

/// Builds C2E2CO, E2C2V, E2C2E, E2C2EO and the second ring from the other tables, which must have passed check_table.
/// Throws a UserError that starts with `source_name` where those contradict each other.
void derive_tables(Mesh& mesh, std::string_view source_name);
/// Builds C2E2C2E and C2E2C2E2C, which need only C2E and C2E2C.
void derive_second_ring(Mesh& mesh);

}  // namespace stencilbench::inline mesh
