#pragma once

#include <filesystem>
#include <string>

namespace stencilbench {

std::string harness_version();

/// Hashes the sources of the code that lays out, fills, calls and times kernels.
std::string runtime_digest();

/// The folder with stencils/ and references/: $STENCILBENCH_HOME, else the checkout that this program was built from.
std::filesystem::path data_folder();

/// The database of a command without --db: $STENCILBENCH_DB, else results/stencilbench.db.
std::filesystem::path default_database();

}  // namespace stencilbench
