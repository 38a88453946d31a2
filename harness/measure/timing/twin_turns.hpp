// Lets code in two precisions take turns in the same rounds, although each needs arrays of its own.
#pragma once

#include <memory>
#include <vector>

#include "measure/timing/bench.hpp"

namespace stencilbench::inline measure {

/// The i-th implementation that is added goes to `twin` if `is_twin[i]`, and else to `own`.
std::unique_ptr<Bench> join_benches(std::unique_ptr<Bench> own, std::unique_ptr<Bench> twin, std::vector<bool> is_twin);

}  // namespace stencilbench::inline measure
