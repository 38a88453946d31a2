#pragma once

#include "optimizer/codegen/kernel_frame.hpp"

namespace stencilbench::codegen {

/// "{begin, end}", for an sb::range.
std::string write_range(KernelFrame& frame, const ir::Range& range);

/// Writes the loops of one map over the elements in the variable `part`. `kernel` is all the maps that run with it.
void write_map(KernelFrame& frame, const ir::Map& map, std::span<const ir::Map> kernel, Code& code);

}  // namespace stencilbench::codegen
