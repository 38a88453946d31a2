#include <map>
#include <random>

#include "mesh/mesh_checks.hpp"
#include "mesh/rows.hpp"
#include "mesh/triangles.hpp"
#include "support/files.hpp"

namespace stencilbench {
namespace {

const std::map<std::string, Table> icon_tables = {
    {"edge_of_cell", Table::C2E},          {"vertex_of_cell", Table::C2V}, {"neighbor_cell_index", Table::C2E2C},
    {"adjacent_cell_of_edge", Table::E2C}, {"edge_vertices", Table::E2V},  {"cells_of_vertex", Table::V2C},
    {"edges_of_vertex", Table::V2E}};

class GridFile : public ::testing::Test {
 protected:
  struct Variable {
    std::vector<std::string> dimensions;
    std::vector<double> values;
  };

  void SetUp() override { SKIP_WITHOUT_NETCDF(); }

  /// Lays the mesh out as ICON does, with `gap` for a missing neighbour.
  void describe_mesh(const Mesh& mesh, int gap = -1) {
    dimensions = {{"2", 2}, {"3", 3}, {"6", 6}};
    for (const ElementKind kind : all_element_kinds) dimensions[std::string(name_of(kind))] = mesh.counts[kind];
    variables.clear();
    for (const auto& [name, table] : icon_tables) {
      const TableInfo& layout = info(table);
      variables[name].dimensions = {std::to_string(layout.width), std::string(name_of(layout.source))};
      for (int slot = 0; slot < layout.width; ++slot) {
        for (int element = 0; element < mesh.counts[layout.source]; ++element) {
          const int entry = mesh.neighbour(table, element, slot);
          variables[name].values.push_back(entry == skip_value ? gap : entry + 1);
        }
      }
    }
  }

  void describe_rows(const RowLabels& labels) {
    for (const ElementKind kind : all_element_kinds) {
      const auto& rows = labels[static_cast<std::size_t>(kind)];
      variables[fmt::format("refin_{}_ctrl", name_of(kind)[0])] = {{std::string(name_of(kind))},
                                                                   {rows.begin(), rows.end()}};
    }
  }

  std::string save(const std::string& name = "grid.nc") {
    NetcdfWriter file(folder / name);
    for (const auto& [dimension, length] : dimensions) file.add_dimension(dimension, length);
    for (const auto& [variable, content] : variables) {
      file.add_variable(variable, NetcdfType::int32, content.dimensions);
      if (!content.values.empty()) file.write(variable, content.values);
    }
    file.close();
    return folder / name;
  }

  std::string load_error() {
    return user_error_of([&] { load_grid(save()); });
  }

  void expect_renumbered_like(const Mesh& original) {
    const Mesh mesh = load_grid(save());
    EXPECT_THAT(mesh.notes, ElementsAre(HasSubstr("renumbered")));
    for (const ElementKind kind : all_element_kinds) EXPECT_EQ(mesh.zones(kind).starts, original.zones(kind).starts);
    expect_icon_invariants(mesh);
    Mesh derived_again = mesh;
    derive_tables(derived_again, "mesh");
    EXPECT_EQ(mesh.tables, derived_again.tables);
  }

  ScratchFolder folder;
  std::map<std::string, std::int64_t> dimensions;
  std::map<std::string, Variable> variables;
};

TEST_F(GridFile, ReadsAGlobalGridWithEitherGapAndNoZones) {
  const Mesh original = load_grid("R2B1");
  for (const int gap : {0, -1}) {
    describe_mesh(original, gap);
    describe_rows({std::vector(320, -4), std::vector(480, -8), std::vector(162, -4)});
    const Mesh mesh = load_grid(save());
    EXPECT_EQ(grid_size(save()), original.counts);
    EXPECT_EQ(mesh.tables, original.tables);
    EXPECT_EQ(mesh.zones(ElementKind::edge).interior(), 0);
    EXPECT_TRUE(mesh.notes.empty());
  }
}

TEST_F(GridFile, TakesZonesFromLabelsWithDeeperRowsMixedIn) {
  const Mesh original = load_grid("lam:1200");
  describe_mesh(original);
  describe_rows(rows_from_topology(original, 8));
  for (double& label : variables["refin_e_ctrl"].values) label = label == 0 ? -8 : label;
  const Mesh mesh = load_grid(save());
  EXPECT_EQ(mesh.tables, original.tables);
  for (const ElementKind kind : all_element_kinds) EXPECT_EQ(mesh.zones(kind).starts, original.zones(kind).starts);
  EXPECT_TRUE(mesh.notes.empty());
}

TEST_F(GridFile, KeepsMoreOrFewerOrderedRows) {
  for (const auto& [rows, interior] : {std::pair{3, 528}, {4, 672}, {7, 1008}}) {
    Mesh original = load_grid("lam:1200");
    sort_by_labels(original, rows_from_topology(original, rows));
    describe_mesh(original);
    describe_rows(rows_from_topology(original, rows));
    const Mesh mesh = load_grid(save());
    EXPECT_EQ(mesh.tables, original.tables);
    EXPECT_EQ(mesh.zones(ElementKind::cell).interior(), interior);
    EXPECT_EQ(mesh.zones(ElementKind::cell).row(rows + 2), interior);
  }
}

TEST_F(GridFile, RenumbersWhenLabelsAreAbsentZeroOrUnsorted) {
  const Mesh original = load_grid("lam:1200");
  Mesh shuffled = original;
  RowLabels order = rows_from_topology(original, 1);
  std::mt19937 random(1);
  for (auto& labels : order) std::generate(labels.begin(), labels.end(), [&] { return random() % 50; });
  sort_by_labels(shuffled, order);
  describe_mesh(shuffled);
  expect_renumbered_like(original);
  describe_rows(rows_from_topology(shuffled, 0));
  expect_renumbered_like(original);
  describe_rows(rows_from_topology(shuffled, 14));
  expect_renumbered_like(original);
  // Sorted labels that do not belong to this numbering leave boundary elements in the interior.
  describe_rows(rows_from_topology(original, 5));
  expect_renumbered_like(original);

  describe_mesh(original);
  describe_rows(rows_from_topology(original, 5));
  variables["refin_c_ctrl"].values.back() = 3;
  expect_renumbered_like(original);
}

TEST_F(GridFile, GivesRaggedCropsValidBounds) {
  const Mesh whole = load_grid("torus:24x24");
  std::mt19937 random(2);
  for (const unsigned one_in : {2U, 10U, 300U}) {
    std::vector<std::int32_t> corners;
    for (int cell = 0; cell < whole.counts.cells; ++cell) {
      if (random() % one_in == 0) continue;
      for (const int corner : neighbours(whole, Table::C2V, cell)) corners.push_back(corner);
    }
    Mesh crop = connect_triangles(corners);
    for (const Table table : {Table::E2C, Table::V2C, Table::V2E}) {
      for (int element = 0; element < crop.counts[info(table).source]; ++element) {
        const auto slots = neighbours(crop, table, element);
        std::shuffle(slots.begin(), slots.end(), random);
      }
    }
    describe_mesh(crop);
    const Mesh mesh = load_grid(save());
    expect_icon_invariants(mesh);
    expect_valid_model_bounds(mesh);
    EXPECT_EQ(mesh.zones(ElementKind::edge).row(2), skips_in(crop, Table::E2C));
  }
}

TEST_F(GridFile, ToleratesGapsFilledWithARepeatedIndex) {
  Mesh filled = load_grid("lam:1200");
  for (const Table table : {Table::E2C, Table::V2C, Table::V2E}) {
    auto& entries = filled.table(table);
    for (std::size_t i = 1; i < entries.size(); ++i)
      entries[i] = entries[i] == skip_value ? entries[i - 1] : entries[i];
  }
  describe_mesh(filled);
  const Mesh mesh = load_grid(save());
  EXPECT_EQ(mesh.table(Table::V2C), filled.table(Table::V2C));
  EXPECT_EQ(mesh.zones(ElementKind::edge).starts, filled.zones(ElementKind::edge).starts);
}

TEST_F(GridFile, IsNamedByContent) {
  const auto name_of_file = [](const std::string& path) { return grid_name(path, load_grid(path)); };
  describe_mesh(load_grid("torus:4x3"));
  const std::string name = name_of_file(save());
  EXPECT_THAT(name, ::testing::MatchesRegex("file:[0-9a-f]{12}"));
  EXPECT_EQ(name_of_file(save("moved.nc")), name);
  describe_mesh(load_grid("torus:3x4"));
  EXPECT_NE(name_of_file(save()), name);
}

TEST_F(GridFile, CountsFromZeroOnlyIfEveryCompleteTableDoes) {
  const Mesh original = load_grid("R2B0");
  describe_mesh(original, 0);
  const Variable from_one = variables["edge_vertices"];
  for (auto& [name, variable] : variables) {
    for (double& value : variable.values) --value;
  }
  const Mesh mesh = load_grid(save());
  EXPECT_EQ(mesh.tables, original.tables);
  EXPECT_THAT(mesh.notes, ElementsAre(HasSubstr("counted from 0")));
  variables["cells_of_vertex"].values[0] = 80;
  EXPECT_THAT(load_error(), HasSubstr("from 0 to 79, or -1 for no neighbour"));
  variables["edge_vertices"] = from_one;
  EXPECT_THAT(load_error(), HasSubstr("from 1 to 120 and no gaps"));
}

TEST_F(GridFile, SaysHowToConvertOtherData) {
  write_file(folder / "grid.cdl", "netcdf grid {\ndimensions: cell = 4 ;\n}\n");
  EXPECT_THAT(user_error_of([&] { const NetcdfReader file(folder / "grid.cdl"); }),
              AllOf(HasSubstr("is not a NetCDF file"), HasSubstr("docs/inputs.md")));
}

TEST_F(GridFile, RefusesIndicesOutOfRange) {
  describe_mesh(load_grid("torus:3x3"));
  for (const int value : {28, 0, -1, -2, -2147483647}) {
    variables["edge_of_cell"].values[18 + 5] = value;
    EXPECT_THAT(load_error(),
                HasSubstr(fmt::format("grid.nc: variable 'edge_of_cell' holds {} at cell 5, slot 1", value)));
  }
}

TEST_F(GridFile, RefusesWrongShapesAndMissingParts) {
  describe_mesh(load_grid("torus:3x3"));
  variables["edge_vertices"].dimensions = {"edge", "2"};
  EXPECT_THAT(load_error(), AllOf(HasSubstr("'edge_vertices' has shape (edge=27, 2=2)"), HasSubstr("slot=2, edge=27")));
  variables.erase("edge_vertices");
  EXPECT_THAT(load_error(), HasSubstr("lacks edge_vertices"));
}

TEST_F(GridFile, RefusesTablesThatContradictEachOther) {
  describe_mesh(load_grid("torus:5x5"));
  variables["adjacent_cell_of_edge"].values[0] = 25;
  EXPECT_THAT(load_error(), AllOf(HasSubstr("contradict"), HasSubstr("edge 0 on cell 24"), HasSubstr("C2E")));
  describe_mesh(load_grid("torus:5x5"));
  variables["edge_vertices"].values[0] = 13;
  EXPECT_THAT(load_error(), AllOf(HasSubstr("contradict"), HasSubstr("E2V")));
}

TEST_F(GridFile, RefusesHugeAndEmptyDimensionsFromTheHeader) {
  describe_mesh(load_grid("torus:3x3"));
  for (auto& [name, variable] : variables) variable.values.clear();
  dimensions["cell"] = 3'000'000'000;
  EXPECT_THAT(load_error(), HasSubstr("too large"));
  dimensions["cell"] = 0;
  EXPECT_THAT(load_error(), HasSubstr("is empty"));
}

TEST_F(GridFile, SaysWhatOtherFilesAre) {
  EXPECT_THAT(load_error(), HasSubstr("is not an ICON grid file"));
  dimensions["ncells"] = 2;
  variables["temp"] = {{"ncells"}, {280, 290}};
  EXPECT_THAT(load_error(), HasSubstr("looks like ICON output"));
  variables["C2E"] = variables["temp"];
  EXPECT_THAT(load_error(), HasSubstr("is a case file"));
  EXPECT_THAT(user_error_of([] { load_grid("absent.nc"); }), HasSubstr("absent.nc: no such file"));
}

class RealGrids : public ::testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_NETCDF();
    SKIP_WITHOUT_TEST_DATA();
  }
  static std::string path_of(const char* name) { return test_data() / "grids" / name; }
};

TEST_F(RealGrids, AllLoadWithValidBounds) {
  for (const auto& [name, counts] :
       std::map<std::string, ElementCounts>{{"icon_grid_0009_R02B03_R.nc", {5120, 7680, 2562}},
                                            {"mch_ch_coarsegrid_wind_R19B04.nc", {4444, 6761, 2318}},
                                            {"torus_100000_100000_24576.nc", {24, 36, 12}},
                                            {"icon_grid_0001_R19B08_cropped.nc", {45, 79, 35}}}) {
    SCOPED_TRACE(name);
    const Mesh mesh = load_grid(path_of(name.c_str()));
    EXPECT_EQ(mesh.counts, counts);
    EXPECT_EQ(mesh.notes.size(), name.ends_with("cropped.nc") ? 1U : 0U);
    expect_icon_invariants(mesh);
    expect_valid_model_bounds(mesh);
  }
}

TEST_F(RealGrids, GeneratedCellsAndEdgesAreThoseOfTheGlobalFile) {
  const Mesh real = load_grid(path_of("icon_grid_0009_R02B03_R.nc"));
  const Mesh generated = load_grid("R2B3");
  for (const Table table : {Table::C2E, Table::C2E2C, Table::E2C, Table::E2C2E}) {
    EXPECT_TRUE(generated.table(table) == real.table(table)) << info(table).name;
  }
}

TEST_F(RealGrids, TopologyReproducesTheLabelsOfTheLimitedAreaFile) {
  const std::string path = path_of("mch_ch_coarsegrid_wind_R19B04.nc");
  const Mesh mesh = load_grid(path);
  EXPECT_THAT(mesh.zones(ElementKind::cell).starts, ElementsAre(0, 374, 736, 1082, 1404, 1710));
  EXPECT_THAT(mesh.zones(ElementKind::vertex).starts, ElementsAre(0, 190, 374, 552, 719, 875));
  EXPECT_THAT(mesh.zones(ElementKind::edge).starts,
              ElementsAre(0, 190, 564, 748, 1110, 1288, 1635, 1801, 2123, 2279, 2585));
  const NetcdfReader file(path);
  EXPECT_EQ(rows_from_topology(mesh, 14), (RowLabels{file.read_ints("refin_c_ctrl"), file.read_ints("refin_e_ctrl"),
                                                     file.read_ints("refin_v_ctrl")}));
}

TEST_F(RealGrids, KeepTheNamesThatStoredResultsHave) {
  const std::string path = (test_data() / "grids/icon_grid_0009_R02B03_R.nc").string();
  EXPECT_EQ(grid_name(path, load_grid(path)), "file:8154264a494f");
}

TEST_F(RealGrids, TheSecondRingIsThatOfIcon4py) {
  const NetcdfReader file(test_data() / "gt4py/cases/reconstruct_cubic_coefficients_svd.default.torus.nc");
  Mesh mesh{{*file.dimension_length("cell"), *file.dimension_length("edge"), *file.dimension_length("vertex")}};
  for (const Table table : {Table::C2E, Table::C2E2C})
    mesh.table(table) = file.read_ints(std::string(info(table).name));
  derive_second_ring(mesh);
  EXPECT_EQ(mesh.table(Table::C2E2C2E2C), file.read_ints("C2E2C2E2C"));
}

TEST_F(RealGrids, DerivedTablesAreThoseOfTheGoldenCases) {
  for (const char* kind : {"global", "torus", "regional"}) {
    const NetcdfReader file(test_data() / "cases" / fmt::format("calculate_nabla4.default.{}.nc", kind));
    Mesh mesh{{*file.dimension_length("cell"), *file.dimension_length("edge"), *file.dimension_length("vertex")}};
    for (const auto& [name, table] : icon_tables) mesh.table(table) = file.read_ints(std::string(info(table).name));
    derive_tables(mesh, file.name());
    for (const TableInfo& table : all_tables) {
      // These files list the edges of a diamond in an order of their own.
      if (is_second_ring(table.table) || table.table == Table::E2C2E || table.table == Table::E2C2EO) continue;
      EXPECT_EQ(mesh.table(table.table), file.read_ints(std::string(table.name))) << kind << " " << table.name;
    }
    for (const Table table : {Table::E2C2E, Table::E2C2EO}) {
      Mesh theirs = mesh;
      theirs.table(table) = file.read_ints(std::string(info(table).name));
      for (int edge = 0; edge < mesh.counts.edges; ++edge)
        ASSERT_THAT(slots_of(mesh, table, edge), ::testing::UnorderedElementsAreArray(slots_of(theirs, table, edge)));
    }
  }
}

}  // namespace
}  // namespace stencilbench
