#pragma once

#include <filesystem>
#include <string_view>

namespace stencilbench::inline mesh {

/// Throws a UserError that starts with `name` if the file is classic NetCDF (CDF-1, -2 or -5) and lacks any part of
/// its header or data, for which libnetcdf would silently return zeros. Files of other formats pass.
void require_complete_if_classic(const std::filesystem::path& path, std::string_view name);

}  // namespace stencilbench::inline mesh
