#pragma once

#include <string>
#include <vector>

#include "bundle/bundle.hpp"

namespace stencilbench {

/// A line for each difference in kernels, temporaries, flags, preconditions, files and optimizer decisions.
std::vector<std::string> bundle_changes(const Bundle& before, const Bundle& after);

}  // namespace stencilbench
