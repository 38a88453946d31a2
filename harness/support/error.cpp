#include "support/error.hpp"

namespace stencilbench::inline support {

InternalError::InternalError(std::string_view broken_invariant, CodePlace place)
    : std::logic_error([&] {
        // The folders above the sources are those of whoever built the program.
        const std::string_view path = place.file;
        const std::size_t root = path.rfind("harness/");
        return fmt::format("{} ({}:{})", broken_invariant, path.substr(root == std::string_view::npos ? 0 : root),
                           place.line);
      }()) {}

}  // namespace stencilbench::inline support
