#pragma once

#include <optional>
#include <string>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// Whether any field with levels holds floats or halves.
bool has_narrow_columns(const Program& program);

/// Why the vectors of a CPU's kernel cannot have twice their lanes, of 32 bits each: some value in them is a double, or
/// an int that may need 64 bits. Nothing if they can.
std::optional<std::string> obstacle_to_float_lanes(const Program& program, std::span<const Map> kernel);

}  // namespace stencilbench::ir
