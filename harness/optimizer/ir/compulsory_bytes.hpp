#pragma once

#include <cstdint>

#include "mesh/field.hpp"
#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// The bytes that a valid call must read and write, each once: the written points, and the points of fields and
/// tables that they depend on. Reads behind a condition on field values are left out, so the figure is a floor.
/// Takes a variant as it was written, with its switches folded.
std::int64_t compulsory_bytes(const Program& program, const Mesh& mesh, const Scalars& scalars);

}  // namespace stencilbench::ir
