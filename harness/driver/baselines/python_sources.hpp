#pragma once

#include <string>
#include <vector>

#include "compare/stencil_diff.hpp"

namespace stencilbench::inline driver {

/// The files in the JSON of Gt4pyOrigin::sources. None if it is empty or cannot be read.
std::vector<WrittenFile> python_files_in(const std::string& sources);

}  // namespace stencilbench::inline driver
