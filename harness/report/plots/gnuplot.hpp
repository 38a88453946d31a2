#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "report/plots/figure.hpp"

namespace stencilbench::inline report {

/// The program. Throws a UserError that says what is missing if no plot can be drawn.
std::filesystem::path require_gnuplot();

/// In pixels of the SVG.
inline constexpr int full_figure_width = 1200;

/// The content of a file for each of `formats` (svg, png or pdf), and under "gp" the script that drew them. Rows that
/// are too many for one PNG or PDF go on under "2.png", "2.pdf" and so on.
/// Throws a UserError with gnuplot's message if it fails.
std::map<std::string, std::string> render_figure(const Figure& figure, const std::vector<std::string>& formats,
                                                 int width = full_figure_width);

}  // namespace stencilbench::inline report
