#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stencilbench::inline report {

/// Breaks text into lines of at most `width` bytes, after a space or a separator within a name where it can.
std::vector<std::string> wrap_text(std::string_view text, std::size_t width);

/// Breaks each line that is longer than `width`. The rest of it stands four columns further in than its start.
std::string wrap_lines(std::string_view text, std::size_t width);

}  // namespace stencilbench::inline report
