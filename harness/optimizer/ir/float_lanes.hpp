#pragma once

#include <optional>
#include <string>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// Why a CPU's vectors cannot have twice their lanes, of 32 bits each: some value in them is a double, or an int that
/// may need 64 bits. Nothing if they can.
std::optional<std::string> obstacle_to_float_lanes(const Program& program);

}  // namespace stencilbench::ir
