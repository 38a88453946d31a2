#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stencilbench::inline driver {

/// Builds the OpenACC reference of each selected variant for the GPU `arch` into a folder that another machine can
/// use as $STENCILBENCH_ACC_PREBUILT. Returns a line on what it built.
std::string prebuild_references(const std::vector<std::string>& selectors, const std::string& arch,
                                const std::filesystem::path& folder);

}  // namespace stencilbench::inline driver
