#include "measure/inputs/case_file.hpp"

#include <cmath>
#include <functional>

#include "measure/sample_call.hpp"
#include "measure/validation/validator.hpp"

namespace stencilbench {
namespace {

/// The content of a NetCDF file, in a form that a test can spoil.
struct LooseCase {
  struct Variable {
    std::vector<std::string> dimensions;
    std::vector<double> values;
  };

  explicit LooseCase(const std::filesystem::path& path) {
    const NetcdfReader file(path);
    for (const char* name : {"stencil", "variant"}) attributes[name] = file.text_attribute(name).value_or("");
    for (const std::string& name : file.variable_names()) {
      variables[name].values = file.read_doubles(name);
      for (const auto& [dimension, length] : file.shape(name)) {
        variables[name].dimensions.push_back(dimension);
        lengths[dimension] = length;
      }
    }
  }

  /// Stores every variable as double, as a careless script would.
  void write(const std::filesystem::path& path) const {
    NetcdfWriter file(path);
    for (const auto& [name, text] : attributes) file.set_text_attribute(name, text);
    for (const auto& [name, length] : lengths) file.add_dimension(name, length);
    for (auto [name, variable] : variables) {
      std::int64_t size = 1;
      for (const std::string& dimension : variable.dimensions) size *= lengths.at(dimension);
      variable.values.resize(size);
      file.add_variable(name, NetcdfType::float64, variable.dimensions);
      file.write(name, std::span<const double>(variable.values));
    }
    file.close();
  }

  void rename_dimension(const std::string& from, const std::string& to) {
    lengths[to] = lengths.extract(from).mapped();
    for (auto& entry : variables)
      std::replace(entry.second.dimensions.begin(), entry.second.dimensions.end(), from, to);
  }

  double& at(const std::string& name, int index = 0) { return variables.at(name).values.at(index); }

  std::map<std::string, std::string> attributes;
  std::map<std::string, std::int64_t> lengths;
  std::map<std::string, Variable> variables;
};

/// A file, opened as a worker opens it.
struct OpenCase {
  OpenCase(const std::filesystem::path& path, const Stencil& stencil)
      : file(path),
        variant(file.variant(stencil)),
        program(stencil.instantiate(variant)),
        mesh((file.check_arguments(stencil), file.read_mesh())),
        inputs(stencil, mesh,
               resolve_scalars(stencil, variant, mesh, file.nlev(), InputSet::model, file.read_scalars(stencil)), file),
        validator(program, inputs, team) {}

  Team team;
  CaseFile file;
  Variant variant;
  ir::Program program;
  Mesh mesh;
  CaseInputs inputs;
  Validator validator;
};

/// Index of (cell 9, level 4) in a field with 11 levels. The point is in the domain.
constexpr int inner_point = 9 * 11 + 4;

class CaseFileTest : public ::testing::Test, protected SampleCall {
 protected:
  using Edit = std::function<void(LooseCase&)>;

  void SetUp() override {
    if (!netcdf_available()) GTEST_SKIP() << "built without libnetcdf";
    original_.expect_from_interpreter();
    write_case_file(good_, stencil, variant, "torus", original_.call(), original_.expected());
  }

  std::filesystem::path edited(const Edit& edit) const {
    LooseCase loose(good_);
    edit(loose);
    loose.write(folder_ / "edited.nc");
    return folder_ / "edited.nc";
  }

  const ScratchFolder folder_;
  const std::filesystem::path good_ = folder_ / "good.nc";
  const RandomInputs harsh_ = inputs(InputSet::test);
  Validator original_{program, harsh_, team};
};

TEST_F(CaseFileTest, HoldsEveryDigitOfAnInt64) {
  const Stencil wide = parse_stencil({"wide.stencil", R"(stencil wide
in int64 cell,K a test [1e18, 2e18]
out int64 cell,K y
scalar int64 step = 5000000000
y[c,k] <- a[c,k] + step
)"});
  const RandomInputs drawn(wide, mesh, resolve_scalars(wide, wide.variants[0], mesh, 5, InputSet::model, {}),
                           InputSet::model);
  const CallData call = drawn.make_call(team);
  write_case_file(folder_ / "wide.nc", wide, wide.variants[0], "torus", call, {});
  const OpenCase read(folder_ / "wide.nc", wide);
  const CallData again = read.inputs.make_call(team);
  EXPECT_EQ(again.scalars.at("step"), 5e9);
  const Field& field = call.fields.at("a");
  int odd = 0;
  for (std::int64_t cell = 0; cell < mesh.counts.cells; ++cell) {
    const std::int64_t offset = field.layout().offset(cell, 0, 2);
    EXPECT_EQ(again.fields.at("a").get_int64(offset), field.get_int64(offset));
    odd += field.get_int64(offset) % 2 == 1 ? 1 : 0;
  }
  EXPECT_GT(odd, 0);
}

TEST_F(CaseFileTest, HoldsPartsOfColumnsOutsideNamesAndOwnBounds) {
  const auto parsed = [](const char* levels) {
    return parse_stencil({"parts.stencil", fmt::format(R"(stencil parts
in cell,K{} q as "q.in"
out cell,K[nlev-1, nlev+1) y as "y.out"
scalar int last as "nlev" = num_cells - 7
on cell[0, last)
y[c,k] <- sum_j(q[C2E2C2E2C[c,j],k-1])
)",
                                                       levels)});
  };
  const Stencil parts = parsed("[nlev-2, nlev)");
  const ir::Program formulas = parts.instantiate(parts.variants[0]);
  const RandomInputs drawn(parts, mesh, resolve_scalars(parts, parts.variants[0], mesh, nlev, InputSet::model, {}),
                           InputSet::test);
  Validator source(formulas, drawn, team);
  source.expect_from_interpreter();
  write_case_file(folder_ / "parts.nc", parts, parts.variants[0], "torus", source.call(), source.expected());

  const NetcdfReader file(folder_ / "parts.nc");
  EXPECT_EQ(describe(file.shape("q.in")), "(cell=60, level_2=2)");
  EXPECT_EQ(file.integer_attribute("expected_y.out", "first_level"), 10);
  EXPECT_EQ(file.read_doubles("q.in")[3], value_at(source.call().fields.at("q"), 1, 10));
  EXPECT_THAT(file.read_ints("nlev"), ElementsAre(53));
  EXPECT_FALSE(file.has_variable("horizontal_end"));

  OpenCase open(folder_ / "parts.nc", parts);
  EXPECT_EQ(open.validator.expect_from_file(open.file), std::nullopt);
  const double expected = value_at(open.validator.expected().at("y"), 52, 11);
  open.validator.expect_from_interpreter();
  EXPECT_EQ(value_at(open.validator.expected().at("y"), 52, 11), expected);
  EXPECT_EQ(value_at(source.expected().at("y"), 52, 11), expected);
  EXPECT_THAT(user_error_of([&] { open.file.check_arguments(parsed("[nlev-3, nlev-1)")); }),
              HasSubstr("the attribute 'first_level' of 'q.in' must be 8, but is 9"));
}

TEST_F(CaseFileTest, ReadsBackWhatItWrote) {
  for (const auto& path : {good_, edited([](LooseCase&) {})}) {
    OpenCase open(path, stencil);
    EXPECT_EQ(open.file.stencil_name(), "sample");
    EXPECT_EQ(open.variant.name, "plain");
    EXPECT_EQ(open.mesh.tables, mesh.tables);
    for (const char* name : {"factor", "horizontal_start", "horizontal_end", "vertical_start", "vertical_end", "nlev"})
      EXPECT_EQ(open.inputs.scalars().at(name), harsh_.scalars().at(name)) << name;
    for (const auto& [name, field] : original_.call().fields)
      EXPECT_EQ(values_of(open.validator.call().fields.at(name)), values_of(field)) << name;
    ASSERT_TRUE(open.file.has_expected(stencil));
    ASSERT_EQ(open.validator.expect_from_file(open.file), std::nullopt);
    for (const auto& [name, field] : original_.expected())
      EXPECT_EQ(values_of(open.validator.expected().at(name)), values_of(field)) << name;
    EXPECT_THAT(open.validator.notes(), ElementsAre());
  }
}

TEST_F(CaseFileTest, WritesTheDocumentedLayout) {
  const NetcdfReader file(good_);
  EXPECT_EQ(file.text_attribute("mesh"), "torus");
  const std::map<std::string, std::string> shapes = {{"flux", "(edge=90, level=11)"},
                                                     {"expected_w", "(cell=60, half_level=12)"},
                                                     {"V2C", "(vertex=30, V2C_slot=6)"},
                                                     {"factor", "()"},
                                                     {"negated", "()"},
                                                     {"vertical_end", "()"}};
  for (const auto& [name, shape] : shapes) EXPECT_EQ(describe(file.shape(name)), shape) << name;
  EXPECT_EQ(file.read_doubles("a")[inner_point], value_at(original_.call().fields.at("a"), 9, 4));
  EXPECT_FALSE(file.has_variable("mask_share"));
}

TEST_F(CaseFileTest, NeedsOnlyWhatTheStencilUses) {
  OpenCase open(edited([](LooseCase& file) {
                  std::erase_if(file.variables, [](const auto& entry) {
                    return entry.first.starts_with("expected_") || (find_table(entry.first) && entry.first != "C2E");
                  });
                  file.lengths.erase("vertex");
                  file.rename_dimension("C2E_slot", "three");
                  file.attributes.erase("variant");
                  file.at("negated") = 1;
                }),
                stencil);
  EXPECT_FALSE(open.file.has_expected(stencil));
  EXPECT_EQ(open.variant.name, "minus");
  open.validator.expect_from_interpreter();
  const Fields& before = original_.call().fields;
  EXPECT_EQ(value_at(open.validator.expected().at("w"), 9, 4),
            value_at(before.at("w"), 9, 4) - value_at(before.at("a"), 9, 4));
}

TEST_F(CaseFileTest, DerivesTheTablesThatFollowFromOthers) {
  const auto path = edited([](LooseCase& file) {
    for (const char* table : {"C2E2CO", "E2C2V", "E2C2E", "E2C2EO"}) file.variables.erase(table);
  });
  EXPECT_EQ(CaseFile(path).read_mesh().tables, mesh.tables);
}

TEST_F(CaseFileTest, ClampsOffsetsOffTheMaskWithANote) {
  OpenCase open(edited([](LooseCase& file) {
                  file.at("mask", inner_point) = file.at("mask", inner_point + 1) = 0;
                  file.at("shift", inner_point) = -2147483647;
                  file.at("shift", inner_point + 1) = 99;
                }),
                stencil);
  EXPECT_THAT(open.validator.notes(), ElementsAre(HasSubstr("clamped 2 level offsets of shift")));
  EXPECT_EQ(value_at(open.validator.call().fields.at("shift"), 9, 4), -4);
  EXPECT_EQ(value_at(open.validator.call().fields.at("shift"), 9, 5), 5);
}

TEST_F(CaseFileTest, JudgesKernelsByTheExpectedValues) {
  const Executable right = Compiler().build(bundle("KERNEL(reference, right();)"), "the reference");
  const auto verdict = [&](const Edit& edit) {
    OpenCase open(edited(edit), stencil);
    const auto unfit = open.validator.expect_from_file(open.file);
    return unfit ? *unfit : open.validator.check(right).value_or("right");
  };
  EXPECT_EQ(verdict([](LooseCase&) {}), "right");
  // A model leaves NaN where it has no data.
  EXPECT_EQ(verdict([](LooseCase& file) { file.at("b") = file.at("expected_b") = file.at("a") = NAN; }), "right");
  EXPECT_THAT(verdict([](LooseCase& file) { file.at("expected_b", inner_point) = 42; }),
              HasSubstr("b[cell 9, level 4]: expected 42, actual"));
  EXPECT_THAT(verdict([](LooseCase& file) { file.at("expected_b", inner_point) = NAN; }), HasSubstr("not finite"));
  EXPECT_THAT(verdict([](LooseCase& file) { file.at("expected_b") = 42; }),
              HasSubstr("the file expects a change where the stencil writes nothing, at b[cell 0, level 0]"));
}

TEST_F(CaseFileTest, NamesWhatIsWrongWithAFile) {
  const std::vector<std::pair<Edit, std::string>> mistakes = {
      {[](LooseCase& f) { f.attributes.erase("stencil"); }, "no global attribute 'stencil'"},
      {[](LooseCase& f) { f.attributes["variant"] = "plane"; }, "one of plain, minus, but is 'plane'. Did you mean"},
      {[](LooseCase& f) { f.attributes.erase("variant"), f.variables.erase("negated"); }, "but is missing"},
      {[](LooseCase& f) { f.variables.erase("flux"); }, "the variable 'flux' (edge=90, level=11) is missing"},
      {[](LooseCase& f) { f.variables.erase("C2E"); }, "'C2E' (cell=60, C2E_slot=3) is missing"},
      {[](LooseCase& f) { f.variables.erase("expected_w"); }, "'expected_w' (cell=60, half_level=12) is missing"},
      {[](LooseCase& f) { f.variables.erase("factor"); }, "the scalar 'factor' is missing"},
      {[](LooseCase& f) { f.variables.erase("vertical_end"); }, "the scalar 'vertical_end' is missing"},
      {[](LooseCase& f) {
         f.variables["a"].dimensions = {"level", "cell"};
       },
       "'a' has the shape (level=11, cell=60), but must have (cell=60, level=11)"},
      {[](LooseCase& f) { f.variables["w"].dimensions[1] = "level"; }, "must have (cell=60, half_level=12)"},
      {[](LooseCase& f) { f.lengths["half_level"] = 11; }, "must have (cell=60, half_level=12)"},
      {[](LooseCase& f) {
         f.variables["C2E"].dimensions = {"C2E_slot", "cell"};
       },
       "'C2E' has the shape"},
      {[](LooseCase& f) { f.variables["factor"].dimensions = {"level"}; }, "'factor' must be a single value"},
      {[](LooseCase& f) { f.rename_dimension("cell", "ncells"); }, "the dimension 'cell' is missing"},
      {[](LooseCase& f) { f.rename_dimension("edge", "edges"); }, "the dimension 'edge' is missing"},
      {[](LooseCase& f) { f.rename_dimension("level", "k"), f.rename_dimension("half_level", "kp1"); },
       "the dimension 'level' is missing"},
      {[](LooseCase& f) { f.lengths["level"] = 2; }, "3 to 2048 levels, but this one has 2"},
      {[](LooseCase& f) { f.at("factor") = NAN; }, "the scalar 'factor' is nan"},
      {[](LooseCase& f) { f.at("horizontal_end") = 7.5; }, "horizontal_end"},
      {[](LooseCase& f) { f.at("shift") = 0.5; }, "shift"},
      {[](LooseCase& f) { f.at("C2E", 16) = 90; }, "table C2E holds 90 at cell 5, slot 1"},
      {[](LooseCase& f) { f.at("C2E", 16) = -1; }, "no skip values"},
      {[](LooseCase& f) { f.at("V2E") = -2; }, "table V2E holds -2"}};
  for (const auto& [edit, complaint] : mistakes) {
    const auto path = edited(edit);
    EXPECT_THAT(user_error_of([&] { OpenCase(path, stencil); }), AllOf(HasSubstr("edited.nc: "), HasSubstr(complaint)));
  }

  const std::string bytes = read_file(good_, 10'000'000);
  for (const std::string& content : {std::string(), std::string("a,b\n1,2\n"), bytes.substr(0, bytes.size() / 2),
                                     bytes.substr(0, bytes.size() - 1)}) {
    write_file(folder_ / "cut.nc", content);
    EXPECT_THAT(user_error_of([&] { OpenCase(folder_ / "cut.nc", stencil); }), HasSubstr("cut.nc: ")) << content.size();
  }
}

TEST_F(CaseFileTest, RefusesACallThatWouldLeaveAnArray) {
  const std::vector<std::pair<Edit, std::string>> mistakes = {
      {[](LooseCase& f) { f.at("horizontal_end") = 61; }, "horizontal_end <= 60, the number of cells"},
      {[](LooseCase& f) { f.at("horizontal_start") = -1; }, "horizontal_start = -1"},
      {[](LooseCase& f) { f.at("horizontal_start") = 59; }, "horizontal_start = 59 and horizontal_end = 56"},
      {[](LooseCase& f) { f.at("vertical_end") = 12; }, "vertical_end <= 11, the number of levels"},
      {[](LooseCase& f) { f.at("mask", inner_point) = 1, f.at("shift", inner_point) = 7; },
       "b[cell 9, level 4] needs a["}};
  for (const auto& [edit, complaint] : mistakes) {
    const auto path = edited(edit);
    EXPECT_THAT(user_error_of([&] { OpenCase(path, stencil); }), HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace stencilbench
