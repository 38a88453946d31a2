#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "mesh/grid.hpp"
#include "mesh/netcdf_file.hpp"
#include "mesh/tables.hpp"
#include "testing/testing.hpp"

#define SKIP_WITHOUT_NETCDF() \
  if (!::stencilbench::netcdf_available()) GTEST_SKIP() << "built without libnetcdf"

namespace stencilbench {

inline std::vector<int> slots_of(const Mesh& mesh, Table table, std::int64_t element) {
  const auto slots = neighbours(mesh, table, element);
  return {slots.begin(), slots.end()};
}

inline bool lists(const Mesh& mesh, Table table, std::int64_t element, std::int64_t neighbour) {
  const auto slots = neighbours(mesh, table, element);
  return std::find(slots.begin(), slots.end(), neighbour) != slots.end();
}

inline std::int64_t skips_in(const Mesh& mesh, Table table) {
  return std::count(mesh.table(table).begin(), mesh.table(table).end(), skip_value);
}

/// `back` must be exactly the inverse of `forth`, which has no skip values.
inline void expect_inverse(const Mesh& mesh, Table forth, Table back) {
  for (std::int64_t element = 0; element < mesh.counts[info(forth).source]; ++element) {
    for (const int neighbour : neighbours(mesh, forth, element)) ASSERT_TRUE(lists(mesh, back, neighbour, element));
  }
  EXPECT_EQ(std::ssize(mesh.table(back)) - skips_in(mesh, back), std::ssize(mesh.table(forth)));
}

/// What holds in every real ICON grid.
inline void expect_icon_invariants(const Mesh& mesh) {
  for (const TableInfo& table : all_tables) ASSERT_NO_THROW(check_table(mesh, table.table, "mesh"));
  expect_inverse(mesh, Table::C2E, Table::E2C);
  expect_inverse(mesh, Table::C2V, Table::V2C);
  expect_inverse(mesh, Table::E2V, Table::V2E);
  for (int cell = 0; cell < mesh.counts.cells; ++cell) {
    for (int slot = 0; slot < 3; ++slot) {
      const int edge = mesh.neighbour(Table::C2E, cell, slot);
      ASSERT_TRUE(lists(mesh, Table::E2V, edge, mesh.neighbour(Table::C2V, cell, slot)));
      ASSERT_TRUE(lists(mesh, Table::E2V, edge, mesh.neighbour(Table::C2V, cell, (slot + 1) % 3)));
      const auto sides = neighbours(mesh, Table::E2C, edge);
      ASSERT_EQ(mesh.neighbour(Table::C2E2C, cell, slot), sides[0] == cell ? sides[1] : sides[0]);
      const int first = sides[0] == cell ? 0 : 2;
      for (int step = 0; step < 2; ++step) {
        const int following = mesh.neighbour(Table::C2E, cell, (slot + 1 + step) % 3);
        ASSERT_EQ(mesh.neighbour(Table::E2C2E, edge, first + step), following);
        ASSERT_EQ(mesh.neighbour(Table::E2C2EO, edge, 1 + first + step), following);
      }
      const int beside = mesh.neighbour(Table::C2E2C, cell, slot);
      for (int next = 0; next < 3; ++next) {
        for (const auto& [ring, table] :
             {std::pair(Table::C2E2C2E, Table::C2E), std::pair(Table::C2E2C2E2C, Table::C2E2C)})
          ASSERT_EQ(mesh.neighbour(ring, cell, 3 * slot + next),
                    beside < 0 ? skip_value : mesh.neighbour(table, beside, next));
      }
    }
  }
}

inline void expect_valid_model_bounds(const Mesh& mesh) {
  for (int edge = mesh.zones(ElementKind::edge).row(5); edge < mesh.counts.edges; ++edge) {
    ASSERT_FALSE(lists(mesh, Table::E2C, edge, skip_value)) << "edge " << edge;
  }
  for (int cell = mesh.zones(ElementKind::cell).row(3); cell < mesh.counts.cells; ++cell) {
    ASSERT_FALSE(lists(mesh, Table::C2E2C, cell, skip_value)) << "cell " << cell;
  }
}

/// The mean number of 128-byte lines of a double field that 32 consecutive elements gather from.
inline double lines_per_gather(const Mesh& mesh, Table table) {
  const std::int64_t count = mesh.counts[info(table).source];
  double lines = 0;
  double groups = 0;
  for (std::int64_t first = 0; first < count; first += 32, ++groups) {
    std::set<int> touched;
    for (std::int64_t element = first; element < std::min(first + 32, count); ++element) {
      for (const int neighbour : neighbours(mesh, table, element)) {
        if (neighbour != skip_value) touched.insert(neighbour / 16);
      }
    }
    lines += static_cast<double>(touched.size());
  }
  return lines / groups;
}

}  // namespace stencilbench
