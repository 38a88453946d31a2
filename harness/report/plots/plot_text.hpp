#pragma once

#include <string>
#include <string_view>

namespace stencilbench {

/// A gnuplot string that holds just this text: no backquote or macro in it is expanded.
std::string gnuplot_string(std::string_view text);

}  // namespace stencilbench
