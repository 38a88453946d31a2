#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stencilbench {

/// A gnuplot string that holds just this text: no backquote or macro in it is expanded.
std::string gnuplot_string(std::string_view text);

/// Breaks text into lines of at most `width` bytes, after a space or a separator within a name where it can.
std::vector<std::string> wrap_text(std::string_view text, std::size_t width);

}  // namespace stencilbench
