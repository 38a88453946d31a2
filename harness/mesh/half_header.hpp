#pragma once

namespace stencilbench {

/// The text of embedded/half.hpp, for bundles.
const char* half_header();

}  // namespace stencilbench
