#include "mesh/classic_netcdf.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <vector>

#include "support/error.hpp"

namespace stencilbench::inline mesh {
namespace {

// Sizes are doubles, which are exact for any real file and cannot overflow for a damaged one.

double padded_to_word(double bytes) { return 4 * std::ceil(bytes / 4); }

/// Where a variable's data lies. That of a record variable repeats once a record.
struct StoredVariable {
  double begin = 0;
  double bytes = 1;
  bool in_records = false;
};

/// Walks a classic header, since libnetcdf does not tell where variables begin.
class ClassicHeader {
 public:
  /// `file` stands after the four bytes that end in `version`.
  ClassicHeader(std::istream& file, double file_size, int version, std::string_view name)
      : file_(file),
        bytes_left_(file_size - 4),
        count_width_(version == 5 ? 8 : 4),
        offset_width_(version == 1 ? 4 : 8),
        name_(name) {}

  /// The offset just past the last byte of data.
  double read_end_of_data() {
    const double records = count();
    for (std::uint64_t left = list_length(); left > 0; --left) {
      skip(count());
      dimensions_.push_back(count());
    }
    skip_attributes();
    std::vector<StoredVariable> variables;
    for (std::uint64_t left = list_length(); left > 0; --left) variables.push_back(variable());

    const double stride = record_bytes(variables);
    double end = 0;
    for (const StoredVariable& stored : variables) {
      if (stored.in_records && records == 0) continue;
      end = std::max(end, stored.begin + stored.bytes + (stored.in_records ? (records - 1) * stride : 0));
    }
    return end;
  }

 private:
  /// Variables are padded within a record, unless there is only one.
  static double record_bytes(const std::vector<StoredVariable>& variables) {
    const auto in_records = [](const StoredVariable& stored) { return stored.in_records; };
    const bool alone = std::count_if(variables.begin(), variables.end(), in_records) == 1;
    double total = 0;
    for (const StoredVariable& stored : variables) {
      if (stored.in_records) total += alone ? stored.bytes : padded_to_word(stored.bytes);
    }
    return total;
  }

  void consume(double bytes) {
    bytes_left_ -= bytes;
    if (bytes_left_ < 0) fail("{}: is truncated: the file ends inside its NetCDF header", name_);
  }

  void skip(double bytes) {
    consume(padded_to_word(bytes));
    file_.ignore(static_cast<std::streamsize>(padded_to_word(bytes)));
  }

  std::uint64_t big_endian(int width) {
    consume(width);
    std::uint64_t value = 0;
    for (int i = 0; i < width; ++i) value = value << 8U | static_cast<std::uint8_t>(file_.get());
    return value;
  }

  double count() { return static_cast<double>(big_endian(count_width_)); }

  std::uint64_t list_length() {
    skip(4);  // The tag, which libnetcdf checks.
    return big_endian(count_width_);
  }

  double bytes_of_type() {
    constexpr std::array bytes_by_code = {1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const std::uint64_t code = big_endian(4);
    if (code < 1 || code > bytes_by_code.size()) fail("{}: is damaged: its NetCDF header has an unknown type", name_);
    return bytes_by_code[code - 1];
  }

  void skip_attributes() {
    for (std::uint64_t left = list_length(); left > 0; --left) {
      skip(count());
      const double value_bytes = bytes_of_type();
      skip(value_bytes * count());
    }
  }

  StoredVariable variable() {
    StoredVariable stored;
    skip(count());
    for (std::uint64_t left = big_endian(count_width_); left > 0; --left) {
      const std::uint64_t id = big_endian(count_width_);
      if (id >= dimensions_.size()) fail("{}: is damaged: its NetCDF header uses an unknown dimension", name_);
      stored.in_records |= dimensions_[id] == 0;
      stored.bytes *= std::max(dimensions_[id], 1.0);
    }
    skip_attributes();
    stored.bytes *= bytes_of_type();
    skip(count_width_);  // The stored size, which is wrong past 4 GiB.
    stored.begin = static_cast<double>(big_endian(offset_width_));
    return stored;
  }

  std::istream& file_;
  double bytes_left_;
  int count_width_;
  int offset_width_;
  std::string_view name_;
  /// The record dimension has length 0.
  std::vector<double> dimensions_;
};

}  // namespace

void require_complete_if_classic(const std::filesystem::path& path, std::string_view name) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) fail("{}: cannot read: {}", name, std::strerror(errno));
  const auto size = static_cast<double>(file.tellg());
  std::array<char, 4> magic{};
  file.seekg(0).read(magic.data(), magic.size());
  const char version = magic[3];
  if (std::string_view(magic.data(), 3) != "CDF" || (version != 1 && version != 2 && version != 5)) return;
  const double needed = ClassicHeader(file, size, version, name).read_end_of_data();
  if (size < needed) fail("{}: is truncated: it has {:.0f} bytes, but its header describes {:.0f}", name, size, needed);
}

}  // namespace stencilbench::inline mesh
