#pragma once

#include "bundle/bundle.hpp"
#include "optimizer/ir/program.hpp"
#include "target/cpu.hpp"

namespace stencilbench::inline optimizer {

/// C++ with explicit vectors along the levels and OpenMP threads across the elements. Takes an optimized program.
Bundle generate_cpu_bundle(const ir::Program& program, const VectorUnit& unit);

/// The same for a profiler. Its int `sb_current_loop` holds the position of the map that the first thread is in, or -1.
/// Each thread does only the first of `shares` equal shares of its elements.
Bundle generate_marked_cpu_bundle(const ir::Program& program, const VectorUnit& unit, int shares);

/// A bundle of this source with the prelude beside it, for a vector unit. Its prefetches suit this CPU.
Bundle bundle_with_prelude(const std::string& source, const VectorUnit& unit);

}  // namespace stencilbench::inline optimizer
