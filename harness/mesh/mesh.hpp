#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "mesh/topology.hpp"

namespace stencilbench::inline mesh {

/// Where the boundary rows of one element kind start. Without a boundary every answer is 0.
struct Zones {
  /// The first index of rows 1, 2, ... and last that of the interior. Empty without a boundary.
  std::vector<std::int32_t> starts;

  /// The first index after the rows.
  std::int32_t interior() const { return starts.empty() ? 0 : starts.back(); }
  /// The first index of a row, counted from 1. Rows past the last ordered one start at the interior.
  std::int32_t row(int number) const {
    return number >= 1 && number <= static_cast<int>(starts.size()) ? starts[number - 1] : interior();
  }
};

/// The topology of a triangle mesh. Indices start at 0.
struct Mesh {
  ElementCounts counts;
  /// Each is [element, slot] with the slot running fastest. One that a case file leaves out is empty.
  std::array<std::vector<std::int32_t>, all_tables.size()> tables;
  std::array<Zones, all_element_kinds.size()> zones_by_kind;
  /// What the user should know about how the mesh was read, such as a renumbering.
  std::vector<std::string> notes;

  const std::vector<std::int32_t>& table(Table which) const { return tables[position_of(which)]; }
  std::vector<std::int32_t>& table(Table which) { return tables[position_of(which)]; }
  const Zones& zones(ElementKind kind) const { return zones_by_kind[position_of(kind)]; }
  std::int32_t neighbour(Table which, std::int64_t element, int slot) const {
    return table(which)[element * info(which).width + slot];
  }
};

}  // namespace stencilbench::inline mesh
