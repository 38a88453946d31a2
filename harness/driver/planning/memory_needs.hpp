#pragma once

#include <string>
#include <vector>

#include "optimizer/language/stencil.hpp"

namespace stencilbench::inline driver {

/// The bytes of the stencil's own fields.
double field_bytes(const Stencil& stencil, const ElementCounts& counts, int nlev);
/// Of those inputs and outputs that the program reads or writes.
double used_field_bytes(const ir::Program& program, const ElementCounts& counts, int nlev);

/// Throws a UserError that names `what` unless a worker can hold the fields, the expected outputs, the mesh, and
/// the largest of these lists of temporaries.
void require_memory_for(const Stencil& stencil, const std::vector<std::vector<Argument>>& temporaries,
                        const ElementCounts& counts, int nlev, const std::string& what);

}  // namespace stencilbench::inline driver
