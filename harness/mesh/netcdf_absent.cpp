// The NetCDF classes of a build without libnetcdf. Their constructors throw, so no other member is ever reached.
#ifndef STENCILBENCH_HAS_NETCDF

#include "mesh/netcdf_file.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline mesh {
namespace {

[[noreturn]] void refuse_without_netcdf(const std::filesystem::path& path = {}) {
  fail("{}: this build of stencilbench has no NetCDF support; install libnetcdf (Debian: libnetcdf-dev) and rebuild",
       printable(path.string()));
}

using OptionalRows = std::optional<NetcdfRows>;

}  // namespace

class NetcdfHandle {};
struct NetcdfWriter::Draft {};

bool netcdf_available() { return false; }

NetcdfReader::NetcdfReader(const std::filesystem::path& path) { refuse_without_netcdf(path); }
NetcdfReader::~NetcdfReader() = default;
const std::string& NetcdfReader::name() const { refuse_without_netcdf(); }
std::optional<std::int64_t> NetcdfReader::dimension_length(const std::string&) const { refuse_without_netcdf(); }
std::optional<std::string> NetcdfReader::text_attribute(const std::string&) const { refuse_without_netcdf(); }
std::optional<int> NetcdfReader::integer_attribute(const std::string&, const std::string&) const {
  refuse_without_netcdf();
}
bool NetcdfReader::has_variable(const std::string&) const { refuse_without_netcdf(); }
std::vector<std::string> NetcdfReader::variable_names() const { refuse_without_netcdf(); }
NetcdfShape NetcdfReader::shape(const std::string&) const { refuse_without_netcdf(); }
std::vector<double> NetcdfReader::read_doubles(const std::string&, OptionalRows) const { refuse_without_netcdf(); }
std::vector<std::int64_t> NetcdfReader::read_int64s(const std::string&, OptionalRows) const { refuse_without_netcdf(); }
std::vector<std::int32_t> NetcdfReader::read_ints(const std::string&, OptionalRows, std::optional<std::int32_t>) const {
  refuse_without_netcdf();
}

NetcdfWriter::NetcdfWriter(const std::filesystem::path& path) { refuse_without_netcdf(path); }
NetcdfWriter::~NetcdfWriter() = default;
void NetcdfWriter::add_dimension(const std::string&, std::int64_t) {}
void NetcdfWriter::set_text_attribute(const std::string&, const std::string&) {}
void NetcdfWriter::set_integer_attribute(const std::string&, const std::string&, int) {}
void NetcdfWriter::add_variable(const std::string&, NetcdfType, const std::vector<std::string>&) {}
void NetcdfWriter::write(const std::string&, std::span<const double>, OptionalRows) {}
void NetcdfWriter::write(const std::string&, std::span<const std::int32_t>, OptionalRows) {}
void NetcdfWriter::write(const std::string&, std::span<const std::uint8_t>, OptionalRows) {}
void NetcdfWriter::write(const std::string&, std::span<const std::int64_t>, OptionalRows) {}
void NetcdfWriter::close() {}

}  // namespace stencilbench::inline mesh

#endif
