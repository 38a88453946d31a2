#include "mesh/netcdf_file.hpp"

#include "support/files.hpp"
#include "testing/testing.hpp"

#ifdef STENCILBENCH_HAS_NETCDF
#include <netcdf.h>
#include <sys/resource.h>

#include <array>
#include <cmath>
#include <csignal>
#include <limits>
#endif

namespace stencilbench {
namespace {

std::string open_error(const std::filesystem::path& path) {
  return user_error_of([&] { const NetcdfReader file(path); });
}

#ifndef STENCILBENCH_HAS_NETCDF

TEST(Netcdf, SaysThatTheBuildLacksIt) {
  EXPECT_FALSE(netcdf_available());
  EXPECT_THAT(open_error("grid.nc"), AllOf(HasSubstr("grid.nc"), HasSubstr("no NetCDF support")));
  EXPECT_THAT(user_error_of([] { const NetcdfWriter file("case.nc"); }), HasSubstr("no NetCDF support"));
}

#else

struct Attribute {
  const char* name;
  nc_type type;
  std::vector<double> values;
};

/// A file whose variable "v" has these stored numbers and attributes.
std::filesystem::path write_encoded(const std::filesystem::path& path, nc_type type, const std::vector<double>& stored,
                                    const std::vector<Attribute>& attributes) {
  int file = 0;
  int dimension = 0;
  int variable = 0;
  EXPECT_EQ(nc_create(path.c_str(), NC_NETCDF4, &file), NC_NOERR);
  nc_def_dim(file, "x", stored.size(), &dimension);
  nc_def_var(file, "v", type, 1, &dimension, &variable);
  for (const auto& [name, own_type, values] : attributes)
    EXPECT_EQ(nc_put_att_double(file, variable, name, own_type, values.size(), values.data()), NC_NOERR);
  EXPECT_EQ(nc_put_var_double(file, variable, stored.data()), NC_NOERR);
  nc_close(file);
  return path;
}

TEST(Netcdf, UnpacksValues) {
  const ScratchFolder folder;
  const NetcdfReader packed(write_encoded(folder / "a.nc", NC_SHORT, {4, -8},
                                          {{"scale_factor", NC_FLOAT, {0.25}}, {"add_offset", NC_DOUBLE, {270}}}));
  EXPECT_THAT(packed.read_doubles("v"), testing::ElementsAre(271, 268));
  EXPECT_THAT(packed.read_ints("v"), testing::ElementsAre(271, 268));
  const NetcdfReader halves(write_encoded(folder / "b.nc", NC_INT, {3}, {{"scale_factor", NC_DOUBLE, {0.5}}}));
  EXPECT_THAT(user_error_of([&] { halves.read_ints("v"); }), HasSubstr("holds 1.5, which is not a 32-bit integer"));
  const NetcdfReader twice(write_encoded(folder / "c.nc", NC_INT, {3}, {{"add_offset", NC_DOUBLE, {1, 2}}}));
  EXPECT_THAT(user_error_of([&] { twice.read_doubles("v"); }), HasSubstr("'add_offset' of 'v' must be one finite"));
}

TEST(Netcdf, TakesNoMissingValueForANumber) {
  using testing::IsNan;
  const ScratchFolder folder;
  const NetcdfReader floats(write_encoded(
      folder / "a.nc", NC_FLOAT, {-999, 1e20, 3},
      {{"_FillValue", NC_FLOAT, {-999}}, {"missing_value", NC_DOUBLE, {1e20}}, {"scale_factor", NC_FLOAT, {2}}}));
  EXPECT_THAT(floats.read_doubles("v"), testing::ElementsAre(IsNan(), IsNan(), 6));
  for (const nc_type type : {NC_INT, NC_INT64}) {
    const NetcdfReader ints(write_encoded(folder / "b.nc", type, {5, 77}, {{"_FillValue", type, {77}}}));
    EXPECT_THAT(ints.read_ints("v", {}, -1), testing::ElementsAre(5, -1));
    EXPECT_THAT(user_error_of([&] { ints.read_ints("v"); }), HasSubstr("'v' holds 77, which its _FillValue"));
    EXPECT_THAT(user_error_of([&] { ints.read_int64s("v"); }), HasSubstr("marks as missing"));
  }
  const NetcdfReader table(write_encoded(folder / "c.nc", NC_INT, {5, -1}, {{"_FillValue", NC_INT, {-1}}}));
  EXPECT_THAT(table.read_ints("v"), testing::ElementsAre(5, -1));
}

TEST(Netcdf, KeepsEveryDigitOfAnInt64) {
  const ScratchFolder folder;
  const std::vector<std::int64_t> values = {9007199254740993, std::numeric_limits<std::int64_t>::min()};
  NetcdfWriter writer(folder / "a.nc");
  writer.add_dimension("x", 2);
  writer.add_variable("v", NetcdfType::int64, {"x"});
  writer.write("v", std::span(values));
  writer.close();
  EXPECT_EQ(NetcdfReader(folder / "a.nc").read_int64s("v"), values);
}

/// A file with attributes, a fixed variable, and some record variables of 3 bytes a record.
void write_records(const std::filesystem::path& path, int format, int record_variables) {
  int file = 0;
  int variable = 0;
  std::array<int, 2> dimensions{};
  ASSERT_EQ(nc_create(path.c_str(), format, &file), NC_NOERR);
  nc_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]);
  nc_def_dim(file, "x", 3, &dimensions[1]);
  nc_put_att_text(file, NC_GLOBAL, "title", 5, "hello");
  nc_def_var(file, "fixed", NC_DOUBLE, 1, &dimensions[1], &variable);
  nc_put_att_text(file, variable, "units", 1, "m");
  for (int i = 0; i < record_variables; ++i) {
    nc_def_var(file, fmt::format("r{}", i).c_str(), NC_BYTE, 2, dimensions.data(), &variable);
  }
  nc_enddef(file);
  const std::array values = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const std::array<std::size_t, 2> start = {0, 0};
  const std::array<std::size_t, 2> count = {4, 3};
  if (record_variables > 0) nc_put_vara_int(file, variable, start.data(), count.data(), values.data());
  ASSERT_EQ(nc_close(file), NC_NOERR);
}

TEST(Netcdf, ReadsWhatItWrote) {
  const ScratchFolder folder;
  NetcdfWriter writer(folder / "new/case.nc");
  writer.add_dimension("cell", 3);
  writer.add_dimension("level", 2);
  writer.set_text_attribute("stencil", "nabla4");
  writer.add_variable("field", NetcdfType::float64, {"cell", "level"});
  writer.write("field", std::vector{3.0, 4.0, 5.0, 6.5}, NetcdfRows{1, 2});
  writer.write("field", std::vector{1.0, 2.0}, NetcdfRows{0, 1});
  writer.set_integer_attribute("field", "first_level", 10);
  writer.add_variable("start", NetcdfType::int32);
  writer.write("start", std::vector{-7});
  writer.add_variable("mask", NetcdfType::byte, {"level"});
  writer.write("mask", std::vector<std::uint8_t>{1, 0});
  EXPECT_THAT(user_error_of([&] { writer.write("mask", std::vector{1}); }), HasSubstr("takes 2 values, not 1"));
  writer.close();

  const NetcdfReader file(folder / "new/case.nc");
  EXPECT_EQ(file.dimension_length("cell"), 3);
  EXPECT_EQ(file.dimension_length("edge"), std::nullopt);
  EXPECT_EQ(file.text_attribute("stencil"), "nabla4");
  EXPECT_EQ(file.text_attribute("variant"), std::nullopt);
  EXPECT_EQ(file.integer_attribute("field", "first_level"), 10);
  EXPECT_EQ(file.integer_attribute("mask", "first_level"), std::nullopt);
  EXPECT_THAT(file.variable_names(), ElementsAre("field", "start", "mask"));
  EXPECT_EQ(describe(file.shape("field")), "(cell=3, level=2)");
  EXPECT_TRUE(file.shape("start").empty());
  EXPECT_THAT(file.read_doubles("field"), ElementsAre(1, 2, 3, 4, 5, 6.5));
  EXPECT_THAT(file.read_ints("field", NetcdfRows{1, 1}), ElementsAre(3, 4));
  EXPECT_THAT(file.read_ints("start"), ElementsAre(-7));
  EXPECT_THAT(file.read_ints("mask"), ElementsAre(1, 0));
  EXPECT_THAT(user_error_of([&] { file.read_ints("field"); }), HasSubstr("case.nc: variable 'field' holds 6.5"));
  EXPECT_THAT(user_error_of([&] { file.read_ints("field", NetcdfRows{2, 2}); }), HasSubstr("no 2 rows from row 2"));
  EXPECT_THAT(user_error_of([&] { file.shape("vn"); }), HasSubstr("case.nc: has no variable 'vn'"));
}

TEST(Netcdf, AnUnfinishedWriteLeavesTheOldFile) {
  const ScratchFolder folder;
  write_file(folder / "case.nc", "old");
  NetcdfWriter(folder / "case.nc").add_dimension("cell", 3);
  EXPECT_EQ(read_file(folder / "case.nc", 10), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  EXPECT_THAT(user_error_of([&] { const NetcdfWriter file(folder.path()); }), HasSubstr("not a regular file"));
}

/// Ends the process with status 2 if the failure is reported.
[[noreturn]] void write_past_a_size_limit() {
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit limit{100'000, 100'000};
  setrlimit(RLIMIT_FSIZE, &limit);
  const std::string error = user_error_of([] {
    const ScratchFolder folder;
    NetcdfWriter file(folder / "case.nc");
    file.add_dimension("cell", 100'000);
    file.add_variable("w", NetcdfType::float64, {"cell"});
    file.write("w", std::vector<double>(100'000));
    file.close();
  });
  std::exit(error.find("is the disk full?") != std::string::npos ? 2 : 0);
}

TEST(Netcdf, AFullDiskIsAnErrorAndNoCrashAtExit) {
  // This style starts a fresh process, in which HDF5 has not been used yet.
  ::testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(write_past_a_size_limit(), ::testing::ExitedWithCode(2), "");
}

TEST(Netcdf, ConvertsOtherTypesOnlyWithoutLoss) {
  const ScratchFolder folder;
  int id = 0;
  ASSERT_EQ(nc_create((folder / "types.nc").c_str(), NC_NETCDF4, &id), NC_NOERR);
  const auto add = [id](const char* name, nc_type type, double value) {
    int variable = 0;
    nc_def_var(id, name, type, 0, nullptr, &variable);
    nc_put_var_double(id, variable, &value);
  };
  add("fits", NC_INT64, -2147483648.0);
  add("wide", NC_INT64, 2147483648.0);
  add("nan", NC_FLOAT, std::nan(""));
  add("letter", NC_CHAR, 0);
  const char* text = "lam";
  nc_put_att_string(id, NC_GLOBAL, "variant", 1, &text);
  nc_put_att_text(id, NC_GLOBAL, "terminated", 4, text);
  std::array<int, 2> huge{};
  nc_def_dim(id, "huge", 1 << 28, huge.data());
  int variable = 0;
  nc_def_var(id, "declared", NC_DOUBLE, 2, huge.data(), &variable);
  ASSERT_EQ(nc_close(id), NC_NOERR);

  const NetcdfReader file(folder / "types.nc");
  EXPECT_EQ(file.text_attribute("variant"), "lam");
  EXPECT_EQ(file.text_attribute("terminated"), "lam");
  EXPECT_THAT(file.read_ints("fits"), ElementsAre(-2147483648));
  EXPECT_THAT(user_error_of([&] { file.read_ints("wide"); }), HasSubstr("'wide' holds 2147483648"));
  EXPECT_THAT(user_error_of([&] { file.read_ints("nan"); }), HasSubstr("'nan' holds nan"));
  EXPECT_THAT(user_error_of([&] { file.read_doubles("letter"); }), HasSubstr("'letter' is not numeric"));
  EXPECT_THAT(user_error_of([&] { file.read_doubles("declared"); }), HasSubstr("of memory"));
}

TEST(Netcdf, DetectsEveryCutOfAClassicFile) {
  const ScratchFolder folder;
  for (const int format : {0, NC_64BIT_OFFSET, NC_64BIT_DATA}) {
    for (const int record_variables : {0, 1, 2}) {
      write_records(folder / "whole.nc", format, record_variables);
      const std::string bytes = read_file(folder / "whole.nc", 1000);
      ASSERT_EQ(open_error(folder / "whole.nc"), "(no error)");
      const std::size_t final_padding = record_variables == 2 ? 1 : 0;
      for (std::size_t size = bytes.size() - final_padding - 1; size >= 4; --size) {
        std::filesystem::resize_file(folder / "whole.nc", size);
        ASSERT_THAT(open_error(folder / "whole.nc"), HasSubstr("is truncated")) << format << " cut to " << size;
      }
    }
  }
}

TEST(Netcdf, DetectsACutNetcdf4File) {
  const ScratchFolder folder;
  write_records(folder / "cut.nc", NC_NETCDF4, 1);
  std::filesystem::resize_file(folder / "cut.nc", std::filesystem::file_size(folder / "cut.nc") - 1);
  EXPECT_THAT(open_error(folder / "cut.nc"), HasSubstr("cut.nc: is truncated"));
}

TEST(Netcdf, OpensOnlyLocalNetcdfFiles) {
  const ScratchFolder folder;
  for (const char* content : {"", "CD", "cell,edge,vertex\n1,2,3\n"}) {
    write_file(folder / "text.nc", content);
    EXPECT_THAT(open_error(folder / "text.nc"), HasSubstr("text.nc: is not a NetCDF file"));
  }
  EXPECT_THAT(open_error(folder.path()), HasSubstr("not a regular file"));
  write_records(folder / "grid.nc", 0, 0);
  EXPECT_THAT(open_error("file://" + (folder / "grid.nc").string()), HasSubstr("no such file"));
  std::filesystem::rename(folder / "grid.nc", folder / "odd: name#1?.nc");
  EXPECT_EQ(open_error(folder / "odd: name#1?.nc"), "(no error)");
}

#endif

}  // namespace
}  // namespace stencilbench
