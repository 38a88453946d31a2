#include "mesh/grid.hpp"

#include "mesh/mesh_checks.hpp"
#include "mesh/rows.hpp"
#include "mesh/triangles.hpp"
#include "support/memory.hpp"

namespace stencilbench {
namespace {

std::string size_error(const std::string& grid) {
  return user_error_of([&] { grid_size(grid); });
}

void expect_locality(const std::string& grid, const std::vector<double>& real, double tolerance) {
  const Mesh mesh = load_grid(grid);
  auto expected = real.begin();
  for (const Table table : {Table::E2C, Table::E2V, Table::C2E, Table::C2V, Table::V2E}) {
    EXPECT_NEAR(lines_per_gather(mesh, table) / *expected++, 1, tolerance) << info(table).name;
  }
}

TEST(GlobalGrid, IsASphereWithTwelvePentagonsForAnyRoot) {
  for (const auto& [grid, cells] : std::vector<std::pair<std::string, int>>{
           {"R1B0", 20}, {"R1B2", 320}, {"R2B0", 80}, {"R2B2", 1280}, {"R3B1", 720}, {"R7B0", 980}}) {
    SCOPED_TRACE(grid);
    const Mesh mesh = load_grid(grid);
    EXPECT_EQ(mesh.counts, (ElementCounts{cells, 3 * cells / 2, cells / 2 + 2}));
    EXPECT_EQ(mesh.counts, grid_size(grid));
    expect_icon_invariants(mesh);
    for (const TableInfo& table : all_tables) {
      EXPECT_EQ(skips_in(mesh, table.table), table.source == ElementKind::vertex ? 12 : 0) << table.name;
    }
    EXPECT_EQ(mesh.zones(ElementKind::edge).row(5), 0);
    EXPECT_EQ(mesh.zones(ElementKind::cell).interior(), 0);
  }
}

TEST(GlobalGrid, IsNumberedDepthFirstWithTheCentralChildThird) {
  const Mesh mesh = load_grid("R3B2");
  for (int first = 0; first < mesh.counts.cells; first += 4) {
    ASSERT_THAT(slots_of(mesh, Table::C2E2C, first + 2), ::testing::UnorderedElementsAre(first, first + 1, first + 3));
  }
  for (int first = 0; first < mesh.counts.cells; first += 16) {
    const auto corners = std::span(mesh.table(Table::C2V)).subspan(std::size_t{3} * first, 48);
    ASSERT_EQ(std::set<int>(corners.begin(), corners.end()).size(), 15U) << "16 cells form one triangle";
  }
  for (const Table table : {Table::C2E, Table::C2V}) {
    int highest = -1;
    for (const int index : mesh.table(table)) {
      ASSERT_LE(index, highest + 1);
      highest = std::max(highest, index);
    }
  }
}

TEST(GlobalGrid, HasTheLocalityOfARealOne) { expect_locality("R2B3", {4.4, 4.6, 8.1, 5.7, 15.6}, 0.1); }

TEST(LimitedAreaGrid, IsOnePieceOfExactlyTheSizeAskedFor) {
  std::vector<int> sizes = {599, 600, 601, 4444};
  for (int cells = 1; cells <= 70; ++cells) sizes.push_back(cells);
  for (const int cells : sizes) {
    const std::string grid = fmt::format("lam:{}", cells);
    SCOPED_TRACE(grid);
    const Mesh mesh = load_grid(grid);
    EXPECT_EQ(mesh.counts.cells, cells);
    EXPECT_EQ(mesh.counts, grid_size(grid));
    EXPECT_EQ(mesh.zones(ElementKind::edge).row(2), skips_in(mesh, Table::E2C));
    EXPECT_EQ(mesh.zones(ElementKind::vertex).row(2), skips_in(mesh, Table::E2C)) << "the boundary is a simple ring";
    expect_icon_invariants(mesh);
    expect_valid_model_bounds(mesh);
  }
}

TEST(LimitedAreaGrid, PutsItsRowsFirstAndInOrder) {
  // 30 by 20 lattice squares; every row peels one square off each side.
  const Mesh mesh = load_grid("lam:1200");
  EXPECT_THAT(mesh.zones(ElementKind::vertex).starts, ElementsAre(0, 100, 192, 276, 352, 420));
  EXPECT_THAT(mesh.zones(ElementKind::cell).starts, ElementsAre(0, 192, 368, 528, 672, 800));
  EXPECT_THAT(mesh.zones(ElementKind::edge).starts,
              ElementsAre(0, 100, 292, 384, 560, 644, 804, 880, 1024, 1092, 1220));
  const RowLabels labels = rows_from_topology(mesh, ordered_cell_rows);
  for (const ElementKind kind : all_element_kinds) {
    const Zones& zones = mesh.zones(kind);
    for (int element = 0; element < mesh.counts[kind]; ++element) {
      const int row = labels[static_cast<std::size_t>(kind)][element];
      ASSERT_TRUE(row == 0 ? element >= zones.interior() : element >= zones.row(row) && element < zones.row(row + 1));
    }
  }
}

TEST(LimitedAreaGrid, HasTheLocalityOfARealOne) { expect_locality("lam:4444", {9.3, 7.2, 11.4, 12.6, 27.3}, 0.12); }

TEST(TorusGrid, IsClosedAndNumberedLineByLine) {
  for (const auto& [nx, ny] : {std::pair<std::int64_t, std::int64_t>{3, 3}, {3, 7}, {6, 5}}) {
    const Mesh mesh = load_grid(fmt::format("torus:{}x{}", nx, ny));
    EXPECT_EQ(mesh.counts, (ElementCounts{2 * nx * ny, 3 * nx * ny, nx * ny}));
    expect_icon_invariants(mesh);
    for (const TableInfo& table : all_tables) EXPECT_EQ(skips_in(mesh, table.table), 0);
    EXPECT_THAT(slots_of(mesh, Table::C2V, 2), ElementsAre(1, nx + 1, 2));
  }
}

TEST(GridText, HasOneNameForEachGrid) {
  EXPECT_EQ(grid_name("r02b04", {}), "R2B4");
  EXPECT_EQ(grid_name("LAM:044528", {}), "lam:44528");
  EXPECT_EQ(grid_name("lam:1000000", {}), "lam:1000000");
  EXPECT_EQ(grid_name("Torus:100X116", {}), "torus:100x116");
  EXPECT_EQ(grid_size("R02B06"), (ElementCounts{327680, 491520, 163842}));
}

TEST(GridText, RefusesImpossibleSizes) {
  for (const std::string& grid :
       std::vector<std::string>{"R2B99", "R2B13", "R99999999999B0", "R2B4294967296", "lam:99999999999999999999",
                                "lam:2000000000", "torus:4294967296x4294967296", "lam:" + std::string(400, '9')}) {
    EXPECT_THAT(size_error(grid), HasSubstr("too large")) << grid;
    EXPECT_THAT(user_error_of([&] { load_grid(grid); }), HasSubstr("too large")) << grid;
  }
  EXPECT_THAT(size_error("R0B4"), HasSubstr("at least 1"));
  EXPECT_THAT(size_error("lam:0"), HasSubstr("at least 1 cell"));
  EXPECT_THAT(size_error("torus:2x9"), HasSubstr("at least 3"));
}

TEST(GridText, RefusesAMeshThatDoesNotFitInMemory) {
  if (available_memory() > 3e11) GTEST_SKIP() << "R2B12 fits on this machine";
  EXPECT_THAT(size_error("R2B12"), AllOf(HasSubstr("R2B12"), HasSubstr("of memory")));
}

TEST(GridText, ListsTheFormsAndSuggestsTheNearest) {
  EXPECT_THAT(size_error("tors:10x12"), AllOf(HasSubstr("lam:CELLS"), HasSubstr("Did you mean 'torus:10x12'?")));
  EXPECT_THAT(size_error("lam=500"), HasSubstr("'lam:500'?"));
  EXPECT_THAT(size_error("R3-B5"), HasSubstr("'R3B5'?"));
  for (const char* grid : {"", "r#b#", "lam:-5", "lam:1.5", "torus:4x4x4", "global"}) {
    EXPECT_THAT(size_error(grid), HasSubstr("unknown grid")) << grid;
  }
}

TEST(DerivedTables, FollowTheSpecifiedSlotOrder) {
  // Edges: 0 = 0-1, 1 = 1-2 (shared), 2 = 0-2, 3 = 1-3, 4 = 2-3.
  Mesh mesh = connect_triangles({0, 1, 2, 2, 1, 3});
  std::swap(mesh.table(Table::E2C)[8], mesh.table(Table::E2C)[9]);
  derive_tables(mesh, "diamond");
  EXPECT_THAT(slots_of(mesh, Table::E2C2V, 1), ElementsAre(1, 2, 0, 3));
  EXPECT_THAT(slots_of(mesh, Table::E2C2V, 0), ElementsAre(0, 1, 2, -1));
  EXPECT_THAT(slots_of(mesh, Table::E2C2V, 4), ElementsAre(2, 3, -1, -1));
  EXPECT_THAT(slots_of(mesh, Table::E2C2E, 1), ElementsAre(2, 0, 3, 4));
  EXPECT_THAT(slots_of(mesh, Table::E2C2E, 2), ElementsAre(0, 1, -1, -1));
  EXPECT_THAT(slots_of(mesh, Table::E2C2EO, 4), ElementsAre(4, -1, -1, 1, 3));
  EXPECT_THAT(slots_of(mesh, Table::C2E2CO, 1), ElementsAre(1, 0, -1, -1));
}

TEST(CheckTable, NamesTheElementSlotAndValue) {
  const auto error_with = [](Table table, int entry) {
    Mesh mesh = load_grid("torus:3x3");
    neighbours(mesh, table, 4)[1] = entry;
    return user_error_of([&] { check_table(mesh, table, "case.nc"); });
  };
  EXPECT_THAT(error_with(Table::E2C, 18), HasSubstr("case.nc: table E2C holds 18 at edge 4, slot 1"));
  EXPECT_THAT(error_with(Table::E2C, -2), HasSubstr("holds -2"));
  EXPECT_THAT(error_with(Table::C2E, -1), HasSubstr("no skip values"));
  EXPECT_EQ(error_with(Table::E2C, -1), "(no error)");
  EXPECT_THAT(user_error_of([] { check_table({{1, 3, 3}}, Table::V2C, "case.nc"); }), HasSubstr("has 0 entries"));
}

}  // namespace
}  // namespace stencilbench
