#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"
#include "optimizer/ir/program.hpp"
#include "optimizer/options.hpp"

namespace stencilbench::inline optimizer {

/// Throws a UserError for an unknown mode.
Fusion fusion_named(const std::string& name);

/// The passes that can be left out, in the order in which they first run.
std::vector<std::string> optional_passes(bool on_gpu = false);

/// Sees the program after each pass that ran.
using PassObserver = std::function<void(const std::string& pass, const ir::Program& result)>;

/// Runs the passes, and verifies the program after each. The same input always gives the same result.
ir::Program optimize(ir::Program program, const OptimizerOptions& options, const PassObserver& observe = {});

/// The variant as it was written, with its switches folded and what they leave unused removed.
ir::Program with_switches_folded(ir::Program program);

}  // namespace stencilbench::inline optimizer
