#pragma once

#include <string>
#include <string_view>

namespace stencilbench::inline report {

/// A gnuplot string that holds just this text: no backquote or macro in it is expanded.
std::string gnuplot_string(std::string_view text);

/// Escapes what gnuplot leaves as it is in text, although XML forbids it or takes it for a character reference.
std::string well_formed_svg(std::string_view svg);

}  // namespace stencilbench::inline report
