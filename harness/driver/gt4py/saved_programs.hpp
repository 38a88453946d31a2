// Translated programs in a file, which --gt4py takes in place of a folder on a node with no Python and no sources.
#pragma once

#include <filesystem>
#include <vector>

#include "driver/git.hpp"
#include "driver/gt4py/front_end.hpp"

namespace stencilbench::inline driver {

/// Whether this value of --gt4py is such a file, FILE.programs.
bool is_saved_programs(const std::filesystem::path& root);

/// `revision` is that of their sources.
void save_programs(const std::filesystem::path& file, const std::vector<Gt4pyProgram>& programs,
                   const Revision& revision);

/// The selected variants of the file `request.root` in the order of the selectors, and by default all. Throws a
/// UserError for a request that needs another translation.
std::vector<Gt4pyProgram> select_saved_programs(const FrontEndRequest& request);

Revision revision_of_saved_programs(const std::filesystem::path& file);

}  // namespace stencilbench::inline driver
