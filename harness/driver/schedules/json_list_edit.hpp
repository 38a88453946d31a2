#pragma once

#include <cstddef>
#include <string>

namespace stencilbench::inline driver {

/// Puts `object` at `index` of the list that a JSON object has under `key`, in place of what is there or after the
/// last. The text must be valid, and the list hold objects. All else stays as the user wrote it, and comments within
/// the old object go above the new one.
std::string with_list_item(const std::string& text, const std::string& key, std::size_t index,
                           const std::string& object);

}  // namespace stencilbench::inline driver
