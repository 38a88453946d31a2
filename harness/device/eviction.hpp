#pragma once

#include <vector>

#include "mesh/field.hpp"

namespace stencilbench {

/// Removes the fields from every cache, and finishes writing back what was changed in them.
void evict_from_caches(const std::vector<const Field*>& fields, const Team& team);

}  // namespace stencilbench
