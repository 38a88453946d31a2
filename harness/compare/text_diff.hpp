#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace stencilbench {

/// The hunks of a unified diff with three lines of context and no file header, or "" if the lines are equal.
/// Very long lines are cut, and beyond `max_lines` a last line counts the rest.
/// Texts that differ in more than a thousand lines are
/// shown as one replaced block, which bounds the time and the memory.
std::string unified_diff(std::string_view before, std::string_view after, std::size_t max_lines = 200);

}  // namespace stencilbench
