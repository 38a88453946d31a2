#pragma once

#include <string>
#include <vector>

#include "bundle/bundle.hpp"

namespace stencilbench::inline driver {

/// A line for each decision that fell the other way, and then for each difference in passes, kernels, temporaries,
/// arguments, flags, preconditions and schedules. The other decisions and the files follow, unless `stencil_changed`:
/// they would then only repeat the edit.
std::vector<std::string> bundle_changes(const Bundle& before, const Bundle& after, bool stencil_changed = false);

/// A unified diff of the compiled source, and then of each header that changed, under its name.
std::string source_changes(const Bundle& before, const Bundle& after);

}  // namespace stencilbench::inline driver
