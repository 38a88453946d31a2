#pragma once

#include <filesystem>
#include <string_view>

namespace stencilbench::inline mesh {

/// For a file or folder that is not NetCDF. If it is something that people give in place of a grid or a case file, such
/// as Serialbox's data, throws a UserError that starts with `name` and says what it is and what to do.
void refuse_known_format(const std::filesystem::path& path, std::string_view name);

}  // namespace stencilbench::inline mesh
