#pragma once

#include <functional>
#include <string>

#include "optimizer/loops/nest.hpp"

namespace stencilbench::loops {

/// Is shown the statements after each rewrite that leaves the formulas in them.
using RewriteObserver = std::function<void(const std::string& rewrite, const Routine& routine)>;

/// The statements that run a kernel as its schedule says, ready to be printed.
Routine lower(ProgramScope& shared, const ir::Kernel& kernel, const RewriteObserver& observe = {});

}  // namespace stencilbench::loops
