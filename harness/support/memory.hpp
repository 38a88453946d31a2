#pragma once

#include <string_view>

namespace stencilbench::inline support {

/// Bytes that this process could still allocate: the least of free memory, its control groups' limits and its
/// address-space limit.
double available_memory();

/// Throws a UserError that names `what` and both sizes unless `bytes` are available.
void require_memory(double bytes, std::string_view what);

}  // namespace stencilbench::inline support
