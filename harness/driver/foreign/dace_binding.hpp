#pragma once

#include <string>

#include "driver/foreign/bundle_builder.hpp"

namespace stencilbench::inline driver {

/// Binds the parameters in the header of DaCe's program `name`, by the names that GT4Py gives them. Throws a UserError
/// that lists those that cannot be bound.
void bind_dace_header(const std::string& name, const std::string& header, const ForeignCall& call,
                      ForeignBundleBuilder& builder);

}  // namespace stencilbench::inline driver
