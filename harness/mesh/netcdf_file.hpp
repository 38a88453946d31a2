#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace stencilbench::inline mesh {

// Every failure is a UserError that names the file and, where there is one, the variable.
// libnetcdf is not thread-safe: use these classes from one thread at a time.

/// False in a build without libnetcdf, where opening or creating a file throws a UserError that says so.
bool netcdf_available();

struct NetcdfDimension {
  std::string name;
  std::int64_t length = 0;

  bool operator==(const NetcdfDimension&) const = default;
};

/// The dimensions of a variable, the slowest first. Empty for a 0-d variable.
using NetcdfShape = std::vector<NetcdfDimension>;

/// "(nv=3, cell=5120)", for messages.
std::string describe(const NetcdfShape& shape);

/// A range of a variable's first dimension, with the whole of the others.
struct NetcdfRows {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

class NetcdfHandle;

/// A local NetCDF file of any format, open for reading.
class NetcdfReader {
 public:
  /// Refuses anything but an existing regular file, so never a URL, and a file that is truncated.
  explicit NetcdfReader(const std::filesystem::path& path);
  ~NetcdfReader();

  /// The path as it was given, fit for messages.
  const std::string& name() const;

  std::optional<std::int64_t> dimension_length(const std::string& dimension) const;
  /// A global attribute of type char or string. Nothing if it is absent or numeric.
  std::optional<std::string> text_attribute(const std::string& attribute) const;
  /// An attribute of a variable. Nothing if it is absent; an error unless it is one whole number of 32 bits.
  std::optional<int> integer_attribute(const std::string& variable, const std::string& attribute) const;
  bool has_variable(const std::string& variable) const;
  std::vector<std::string> variable_names() const;
  NetcdfShape shape(const std::string& variable) const;

  /// Reads a variable of any numeric type, whole or in part, with the last index running fastest. A result that
  /// does not fit in memory is refused before it is allocated. `scale_factor` and `add_offset` are applied, and a value
  /// that `_FillValue` or `missing_value` marks as missing is a NaN.
  std::vector<double> read_doubles(const std::string& variable, std::optional<NetcdfRows> rows = {}) const;
  /// As read_doubles, but with every digit. A value that is missing, or is no whole number of 64 bits, is an error.
  std::vector<std::int64_t> read_int64s(const std::string& variable, std::optional<NetcdfRows> rows = {}) const;
  /// The same in 32 bits, for tables and labels. A missing value becomes `gap`. Without `gap` it is an error, unless
  /// it is stored as 0 or -1, which grid files use for "none" anyway.
  std::vector<std::int32_t> read_ints(const std::string& variable, std::optional<NetcdfRows> rows = {},
                                      std::optional<std::int32_t> gap = {}) const;

 private:
  std::unique_ptr<NetcdfHandle> file_;
};

enum class NetcdfType : std::uint8_t { float64, int32, byte, int64 };

/// A new NetCDF-4 file. Definitions and writes may come in any order.
class NetcdfWriter {
 public:
  /// Creates missing folders. The file takes its name, replacing any old one, only when close() succeeds.
  explicit NetcdfWriter(const std::filesystem::path& path);
  /// Discards the file unless it was closed.
  ~NetcdfWriter();

  void add_dimension(const std::string& dimension, std::int64_t length);
  void set_text_attribute(const std::string& attribute, const std::string& text);
  void set_integer_attribute(const std::string& variable, const std::string& attribute, int value);
  /// Without dimensions the variable is 0-d.
  void add_variable(const std::string& variable, NetcdfType type, const std::vector<std::string>& dimensions = {});

  /// Writes a variable, whole or in part, converting to its type. `values` must have exactly that size.
  void write(const std::string& variable, std::span<const double> values, std::optional<NetcdfRows> rows = {});
  void write(const std::string& variable, std::span<const std::int32_t> values, std::optional<NetcdfRows> rows = {});
  void write(const std::string& variable, std::span<const std::int64_t> values, std::optional<NetcdfRows> rows = {});
  void write(const std::string& variable, std::span<const std::uint8_t> values, std::optional<NetcdfRows> rows = {});

  /// Reports errors such as a full disk. Nothing may be called afterwards.
  void close();

 private:
  struct Draft;
  std::unique_ptr<Draft> draft_;
};

}  // namespace stencilbench::inline mesh
