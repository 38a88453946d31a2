#pragma once

namespace stencilbench::inline mesh {

/// The text of embedded/half.hpp, for bundles.
const char* half_header();

}  // namespace stencilbench::inline mesh
