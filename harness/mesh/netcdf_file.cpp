#include "mesh/netcdf_file.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline mesh {

std::string describe(const NetcdfShape& shape) {
  std::vector<std::string> parts;
  for (const auto& [name, length] : shape) parts.push_back(fmt::format("{}={}", printable(name), length));
  return fmt::format("({})", join(parts, ", "));
}

}  // namespace stencilbench::inline mesh

// netcdf_absent.cpp stands in for the rest in a build without libnetcdf.
#ifdef STENCILBENCH_HAS_NETCDF

#include <dlfcn.h>
#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "mesh/classic_netcdf.hpp"
#include "support/files.hpp"
#include "support/memory.hpp"

namespace stencilbench::inline mesh {
namespace {

namespace fs = std::filesystem;

/// HDF5's exit handler crashes if closing a file has failed, as on a full disk. We close every file ourselves, so
/// the handler is not needed. This only works before HDF5 is first used.
void disable_hdf5_exit_handler() {
  // libnetcdf loads HDF5, so we need not find and link that library ourselves.
  if (void* disable = dlsym(RTLD_DEFAULT, "H5dont_atexit")) reinterpret_cast<int (*)()>(disable)();
}

}  // namespace

/// Owns an open file, and does what reading and writing have in common.
class NetcdfHandle {
 public:
  /// A part of a variable, as libnetcdf takes it.
  struct Slab {
    int variable = 0;
    std::vector<std::size_t> start;
    std::vector<std::size_t> count;
    /// The number of values; a double, since declared dimensions can overflow any integer.
    double size = 1;
  };

  NetcdfHandle(int id, std::string name) : id_(id), name_(std::move(name)) {}
  ~NetcdfHandle() {
    if (id_ != closed) nc_close(id_);
  }
  NetcdfHandle(const NetcdfHandle&) = delete;
  NetcdfHandle& operator=(const NetcdfHandle&) = delete;

  int id() const { return id_; }
  const std::string& name() const { return name_; }

  void check(int status, std::string_view action, std::string_view subject) const {
    if (status != NC_NOERR) fail("{}: cannot {} '{}': {}", name_, action, printable(subject), nc_strerror(status));
  }

  void close() {
    const int status = nc_close(std::exchange(id_, closed));
    if (status != NC_NOERR) fail("{}: cannot write (is the disk full?): {}", name_, nc_strerror(status));
  }

  int variable_id(const std::string& variable) const {
    int found = 0;
    if (nc_inq_varid(id_, variable.c_str(), &found) != NC_NOERR) {
      fail("{}: has no variable '{}'", name_, printable(variable));
    }
    return found;
  }

  NetcdfDimension dimension(int dimension_id, std::string_view subject) const {
    std::array<char, NC_MAX_NAME + 1> text{};
    std::size_t length = 0;
    check(nc_inq_dim(id_, dimension_id, text.data(), &length), "read the size of", subject);
    constexpr std::size_t longest = std::numeric_limits<std::int64_t>::max();
    return {text.data(), static_cast<std::int64_t>(std::min(length, longest))};
  }

  NetcdfShape shape(const std::string& variable) const {
    const int found = variable_id(variable);
    int rank = 0;
    check(nc_inq_varndims(id_, found, &rank), "read the size of", variable);
    std::vector<int> dimension_ids(rank);
    check(nc_inq_vardimid(id_, found, dimension_ids.data()), "read the size of", variable);
    NetcdfShape dimensions;
    for (const int dimension_id : dimension_ids) dimensions.push_back(dimension(dimension_id, variable));
    return dimensions;
  }

  Slab slab(const std::string& variable, std::optional<NetcdfRows> rows) const {
    const NetcdfShape dimensions = shape(variable);
    Slab part{variable_id(variable), std::vector<std::size_t>(dimensions.size())};
    for (const NetcdfDimension& whole : dimensions) part.count.push_back(whole.length);
    if (rows) {
      if (dimensions.empty() || rows->first < 0 || rows->count < 0 ||
          rows->count > dimensions[0].length - rows->first) {
        fail("{}: variable '{}' has shape {}, so no {} from row {}", name_, printable(variable), describe(dimensions),
             counted(rows->count, "row"), rows->first);
      }
      part.start[0] = rows->first;
      part.count[0] = rows->count;
    }
    for (const std::size_t length : part.count) part.size *= static_cast<double>(length);
    return part;
  }

  nc_type numeric_type(const std::string& variable) const {
    nc_type type = NC_NAT;
    check(nc_inq_vartype(id_, variable_id(variable), &type), "read", variable);
    if (type == NC_CHAR || type > NC_UINT64) fail("{}: variable '{}' is not numeric", name_, printable(variable));
    return type;
  }

  template <class Value, class Get>
  std::vector<Value> read(const std::string& variable, std::optional<NetcdfRows> rows, Get get) const {
    const Slab part = slab(variable, rows);
    // libnetcdf may hold a second copy while it converts.
    require_memory(2 * part.size * sizeof(Value), fmt::format("{}: variable '{}'", name_, printable(variable)));
    std::vector<Value> values(static_cast<std::size_t>(part.size));
    if (values.empty()) return values;
    check(get(id_, part.variable, part.start.data(), part.count.data(), values.data()), "read", variable);
    return values;
  }

  template <class Value, class Put>
  void write(const std::string& variable, std::span<const Value> values, std::optional<NetcdfRows> rows, Put put) {
    const Slab part = slab(variable, rows);
    if (part.size != static_cast<double>(values.size())) {
      fail("{}: variable '{}' takes {:.0f} values, not {}", name_, printable(variable), part.size, values.size());
    }
    if (values.empty()) return;
    const int status = put(id_, part.variable, part.start.data(), part.count.data(), values.data());
    if (status == NC_EHDFERR) fail("{}: cannot write '{}' (is the disk full?)", name_, printable(variable));
    check(status, "write", variable);
  }

 private:
  static constexpr int closed = -1;
  int id_;
  std::string name_;
};

bool netcdf_available() { return true; }

NetcdfReader::NetcdfReader(const fs::path& path) {
  const std::string name = printable(path.string());
  std::error_code error;
  // A canonical path starts with "/" and has no "//", so libnetcdf cannot take it for a URL.
  const fs::path local = fs::canonical(path, error);
  if (error == std::errc::no_such_file_or_directory) fail("{}: no such file", name);
  if (error) fail("{}: cannot read: {}", name, error.message());
  if (!fs::is_regular_file(local, error)) fail("{}: is not a regular file", name);
  require_complete_if_classic(local, name);
  disable_hdf5_exit_handler();
  int id = 0;
  const int status = nc_open(local.c_str(), NC_NOWRITE, &id);
  if (status == NC_ENOTNC) fail("{}: is not a NetCDF file; docs/inputs.md shows how to make one from other data", name);
  if (status == NC_EHDFERR) fail("{}: is truncated or damaged, or another program is still writing it", name);
  if (status != NC_NOERR) fail("{}: cannot read as NetCDF: {}", name, nc_strerror(status));
  file_ = std::make_unique<NetcdfHandle>(id, name);
}

NetcdfReader::~NetcdfReader() = default;

const std::string& NetcdfReader::name() const { return file_->name(); }

std::optional<std::int64_t> NetcdfReader::dimension_length(const std::string& dimension) const {
  int found = 0;
  if (nc_inq_dimid(file_->id(), dimension.c_str(), &found) != NC_NOERR) return std::nullopt;
  return file_->dimension(found, dimension).length;
}

std::optional<std::string> NetcdfReader::text_attribute(const std::string& attribute) const {
  nc_type type = NC_NAT;
  std::size_t length = 0;
  if (nc_inq_att(file_->id(), NC_GLOBAL, attribute.c_str(), &type, &length) != NC_NOERR) return std::nullopt;
  if (type == NC_CHAR) {
    std::string text(length, '\0');
    file_->check(nc_get_att_text(file_->id(), NC_GLOBAL, attribute.c_str(), text.data()), "read", attribute);
    return text.substr(0, text.find('\0'));  // C programs often store the terminator.
  }
  if (type != NC_STRING || length != 1) return std::nullopt;
  char* stored = nullptr;
  file_->check(nc_get_att_string(file_->id(), NC_GLOBAL, attribute.c_str(), &stored), "read", attribute);
  std::string text = stored == nullptr ? "" : stored;
  nc_free_string(1, &stored);
  return text;
}

std::optional<int> NetcdfReader::integer_attribute(const std::string& variable, const std::string& attribute) const {
  const int owner = file_->variable_id(variable);
  std::size_t length = 0;
  if (nc_inq_attlen(file_->id(), owner, attribute.c_str(), &length) != NC_NOERR) return std::nullopt;
  double value = 0;
  if (length != 1 || nc_get_att_double(file_->id(), owner, attribute.c_str(), &value) != NC_NOERR ||
      value != std::floor(value) || std::fabs(value) > std::numeric_limits<int>::max())
    fail("{}: the attribute '{}' of '{}' must be one whole number", name(), attribute, printable(variable));
  return static_cast<int>(value);
}

bool NetcdfReader::has_variable(const std::string& variable) const {
  int found = 0;
  return nc_inq_varid(file_->id(), variable.c_str(), &found) == NC_NOERR;
}

std::vector<std::string> NetcdfReader::variable_names() const {
  int count = 0;
  file_->check(nc_inq_nvars(file_->id(), &count), "list the variables of group", "/");
  std::vector<std::string> names;
  for (int variable = 0; variable < count; ++variable) {
    std::array<char, NC_MAX_NAME + 1> text{};
    file_->check(nc_inq_varname(file_->id(), variable, text.data()), "list the variables of group", "/");
    names.emplace_back(text.data());
  }
  return names;
}

NetcdfShape NetcdfReader::shape(const std::string& variable) const { return file_->shape(variable); }

namespace {

/// How a variable's stored numbers stand for its values, by the CF conventions.
class Encoding {
 public:
  Encoding(const NetcdfHandle& file, const std::string& variable)
      : file_(file),
        variable_(variable),
        type_(file.numeric_type(variable)),
        scale_(factor("scale_factor", 1)),
        offset_(factor("add_offset", 0)) {}

  std::vector<double> doubles(std::optional<NetcdfRows> rows) const {
    std::vector<double> values = stored_doubles(rows);
    const std::vector<double> marks = marks_as_doubles();
    for (double& value : values) value = is_marked(value, marks) ? std::nan("") : unpacked(value);
    return values;
  }

  /// `replace` gets the stored form of each missing value, and gives the value or nothing.
  template <class Whole, class Replace>
  std::vector<Whole> whole_numbers(std::optional<NetcdfRows> rows, Replace replace) const {
    const auto convert = [&](const auto& stored, const auto& marks, auto unpack) {
      std::vector<Whole> values;
      values.reserve(stored.size());
      for (const auto number : stored) {
        const std::optional<Whole> value =
            is_marked(number, marks) ? replace(static_cast<double>(number)) : checked<Whole>(unpack(number));
        if (!value) {
          fail(
              "{}: variable '{}' holds {}, which its _FillValue or missing_value marks as missing, but it needs a "
              "whole number everywhere",
              file_.name(), printable(variable_), number);
        }
        values.push_back(*value);
      }
      return values;
    };
    // Doubles show a fraction, which libnetcdf would drop silently, but cannot hold every 64-bit integer.
    if (is_packed() || (type_ != NC_INT64 && type_ != NC_UINT64))
      return convert(stored_doubles(rows), marks_as_doubles(), [&](double number) { return unpacked(number); });
    return convert(file_.read<long long>(variable_, rows, nc_get_vara_longlong), marks<long long>(nc_get_att_longlong),
                   [](long long number) { return number; });
  }

 private:
  bool is_packed() const { return scale_ != 1 || offset_ != 0; }
  double unpacked(double stored) const { return is_packed() ? stored * scale_ + offset_ : stored; }

  template <class Number>
  static bool is_marked(Number stored, const std::vector<Number>& marks) {
    return std::any_of(marks.begin(), marks.end(),
                       [&](Number mark) { return mark == stored || (std::isnan(mark) && std::isnan(stored)); });
  }

  template <class Whole, class Number>
  Whole checked(Number value) const {
    constexpr Whole least = std::numeric_limits<Whole>::min();
    bool fits = value >= static_cast<Number>(least);
    if constexpr (std::is_floating_point_v<Number>) {
      fits = fits && value < -static_cast<Number>(least) && value == std::trunc(value);
    } else {
      fits = fits && std::in_range<Whole>(value);
    }
    if (fits) return static_cast<Whole>(value);
    fail("{}: variable '{}' holds {}, which is not a {}-bit integer", file_.name(), printable(variable_), value,
         8 * sizeof(Whole));
  }

  std::vector<double> stored_doubles(std::optional<NetcdfRows> rows) const {
    return file_.read<double>(variable_, rows, nc_get_vara_double);
  }

  /// Empty if it is absent, or lies beyond the range of `Number`.
  template <class Number, class Get>
  std::vector<Number> attribute(const char* name, Get get) const {
    const int owner = file_.variable_id(variable_);
    std::size_t length = 0;
    if (nc_inq_attlen(file_.id(), owner, name, &length) != NC_NOERR || length == 0) return {};
    std::vector<Number> values(length);
    const int status = get(file_.id(), owner, name, values.data());
    if (status == NC_ERANGE) return {};
    if (status != NC_NOERR)
      fail("{}: the attribute '{}' of '{}' must be numeric", file_.name(), name, printable(variable_));
    return values;
  }

  double factor(const char* name, double absent) const {
    const std::vector<double> values = attribute<double>(name, nc_get_att_double);
    if (values.empty()) return absent;
    if (values.size() > 1 || !std::isfinite(values[0]))
      fail("{}: the attribute '{}' of '{}' must be one finite number", file_.name(), name, printable(variable_));
    return values[0];
  }

  template <class Number, class Get>
  std::vector<Number> marks(Get get) const {
    std::vector<Number> all = attribute<Number>("_FillValue", get);
    for (const Number mark : attribute<Number>("missing_value", get)) all.push_back(mark);
    return all;
  }

  std::vector<double> marks_as_doubles() const {
    std::vector<double> all = marks<double>(nc_get_att_double);
    if (type_ != NC_FLOAT && type_ != NC_DOUBLE) return all;
    // libnetcdf puts this number wherever nothing was written.
    all.push_back(NC_FILL_DOUBLE);
    // A missing_value is often a double beside floats.
    if (type_ == NC_FLOAT)
      std::transform(all.begin(), all.end(), all.begin(), [](double mark) { return static_cast<float>(mark); });
    return all;
  }

  const NetcdfHandle& file_;
  const std::string& variable_;
  nc_type type_;
  double scale_;
  double offset_;
};

}  // namespace

std::vector<double> NetcdfReader::read_doubles(const std::string& variable, std::optional<NetcdfRows> rows) const {
  return Encoding(*file_, variable).doubles(rows);
}

std::vector<std::int64_t> NetcdfReader::read_int64s(const std::string& variable, std::optional<NetcdfRows> rows) const {
  return Encoding(*file_, variable).whole_numbers<std::int64_t>(rows, [](double) {
    return std::optional<std::int64_t>();
  });
}

std::vector<std::int32_t> NetcdfReader::read_ints(const std::string& variable, std::optional<NetcdfRows> rows,
                                                  std::optional<std::int32_t> gap) const {
  return Encoding(*file_, variable).whole_numbers<std::int32_t>(rows, [gap](double stored) {
    return !gap && (stored == 0 || stored == -1) ? std::optional(static_cast<std::int32_t>(stored)) : gap;
  });
}

struct NetcdfWriter::Draft {
  explicit Draft(const fs::path& destination) : target(destination), folder(destination.parent_path()) {}
  fs::path path() const { return folder / "draft.nc"; }

  fs::path target;
  ScratchFolder folder;
  std::optional<NetcdfHandle> file;
};

NetcdfWriter::NetcdfWriter(const fs::path& path) {
  const std::string name = printable(path.string());
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail("{}: cannot write: {}", name, error.message());
  if (!target.has_filename() || (fs::exists(target, error) && !fs::is_regular_file(target, error))) {
    fail("{}: cannot write: it is not a regular file", name);
  }
  make_folder(target.parent_path());
  draft_ = std::make_unique<Draft>(target);
  disable_hdf5_exit_handler();
  int id = 0;
  // libnetcdf reports every failure here as "Permission denied", although the folder is our own.
  if (nc_create(draft_->path().c_str(), NC_NETCDF4, &id) != NC_NOERR)
    fail("{}: cannot write (is the disk full?)", name);
  draft_->file.emplace(id, name);
}

NetcdfWriter::~NetcdfWriter() = default;

void NetcdfWriter::add_dimension(const std::string& dimension, std::int64_t length) {
  const NetcdfHandle& file = *draft_->file;
  int added = 0;
  file.check(nc_def_dim(file.id(), dimension.c_str(), length, &added), "add dimension", dimension);
}

void NetcdfWriter::set_text_attribute(const std::string& attribute, const std::string& text) {
  const NetcdfHandle& file = *draft_->file;
  file.check(nc_put_att_text(file.id(), NC_GLOBAL, attribute.c_str(), text.size(), text.data()), "write", attribute);
}

void NetcdfWriter::set_integer_attribute(const std::string& variable, const std::string& attribute, int value) {
  const NetcdfHandle& file = *draft_->file;
  file.check(nc_put_att_int(file.id(), file.variable_id(variable), attribute.c_str(), NC_INT, 1, &value), "write",
             attribute);
}

void NetcdfWriter::add_variable(const std::string& variable, NetcdfType type,
                                const std::vector<std::string>& dimensions) {
  const NetcdfHandle& file = *draft_->file;
  std::vector<int> ids;
  for (const std::string& dimension : dimensions) {
    file.check(nc_inq_dimid(file.id(), dimension.c_str(), &ids.emplace_back()), "add variable", variable);
  }
  const nc_type stored = type == NetcdfType::float64 ? NC_DOUBLE
                         : type == NetcdfType::int32 ? NC_INT
                         : type == NetcdfType::int64 ? NC_INT64
                                                     : NC_BYTE;
  int added = 0;
  file.check(nc_def_var(file.id(), variable.c_str(), stored, static_cast<int>(ids.size()), ids.data(), &added),
             "add variable", variable);
}

void NetcdfWriter::write(const std::string& variable, std::span<const double> values, std::optional<NetcdfRows> rows) {
  draft_->file->write(variable, values, rows, nc_put_vara_double);
}

void NetcdfWriter::write(const std::string& variable, std::span<const std::int32_t> values,
                         std::optional<NetcdfRows> rows) {
  draft_->file->write(variable, values, rows, nc_put_vara_int);
}

void NetcdfWriter::write(const std::string& variable, std::span<const std::uint8_t> values,
                         std::optional<NetcdfRows> rows) {
  draft_->file->write(variable, values, rows, nc_put_vara_uchar);
}

void NetcdfWriter::write(const std::string& variable, std::span<const std::int64_t> values,
                         std::optional<NetcdfRows> rows) {
  const std::vector<long long> same(values.begin(), values.end());
  draft_->file->write(variable, std::span(same), rows, nc_put_vara_longlong);
}

void NetcdfWriter::close() {
  const std::unique_ptr<Draft> draft = std::move(draft_);
  draft->file->close();
  std::error_code error;
  fs::rename(draft->path(), draft->target, error);
  if (error) fail("{}: cannot write: {}", draft->file->name(), error.message());
}

}  // namespace stencilbench::inline mesh

#endif
