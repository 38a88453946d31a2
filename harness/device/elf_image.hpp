// Reads and rewrites shared objects, as bytes.
#pragma once

#include <cstdint>
#include <string>

#include "support/hash.hpp"

namespace stencilbench::inline device {

/// The same library with all its code and data further into their pages, by a distance that `chance` picks among those
/// that keep their alignment. One that cannot be moved, as any for another CPU than x86-64, comes back as it is.
std::string moved_within_pages(const std::string& library, std::uint64_t chance);

/// Of the code and data alone, without the debugging information that names the folder of the build.
Digest digest_of_loaded_sections(const std::string& library);

}  // namespace stencilbench::inline device
