#include "mesh/netcdf_lookalikes.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/files.hpp"

namespace stencilbench::inline mesh {
namespace {

struct Lookalike {
  std::string_view start;
  std::string_view what;
};

constexpr std::array<Lookalike, 5> lookalikes = {{
    {"netcdf ", "CDL, the text form of one; convert it with `ncgen -o FILE.nc`"},
    {"\x1F\x8B", "compressed with gzip; unpack it"},
    {"GRIB", "GRIB, which has no neighbour tables; give the grid file of that run"},
    {"\x93NUMPY", "a NumPy array; docs/cases.md shows how to write a case file from NumPy"},
    {"PK\3\4", "a ZIP archive, such as NumPy's .npz; docs/cases.md shows how to write a case file from NumPy"},
}};

std::string opening_bytes(const std::filesystem::path& path) {
  std::string start(4096, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

bool is_serialbox_index(const std::filesystem::path& path) {
  const std::string name = path.filename();
  return (name.starts_with("MetaData-") || name.starts_with("ArchiveMetaData-")) && name.ends_with(".json");
}

/// Its index files, a field's raw values beside them, or the folder of all these.
bool is_serialbox_data(const std::filesystem::path& path, std::string_view start) {
  if (is_serialbox_index(path)) return true;
  for (const char* key : {"\"serialbox_version\"", "\"field_map\"", "\"fields_table\""}) {
    if (start.find(key) != std::string_view::npos) return true;
  }
  const std::vector<std::filesystem::path> files = entries_of(path.extension() == ".dat" ? path.parent_path() : path);
  return std::any_of(files.begin(), files.end(), is_serialbox_index);
}

}  // namespace

void refuse_known_format(const std::filesystem::path& path, std::string_view name) {
  const std::string start = opening_bytes(path);
  if (is_serialbox_data(path, start)) {
    fail(
        "{}: is Serialbox data, which stencilbench does not read. Load the savepoint with Serialbox's Python module "
        "and "
        "write its arrays as a NetCDF case file; docs/cases.md shows how",
        name);
  }
  for (const Lookalike& lookalike : lookalikes) {
    if (start.starts_with(lookalike.start)) fail("{}: is not a NetCDF file, but {}", name, lookalike.what);
  }
}

}  // namespace stencilbench::inline mesh
