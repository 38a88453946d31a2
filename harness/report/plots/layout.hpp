#pragma once

#include <array>
#include <string>
#include <vector>

#include "report/plots/figure.hpp"

namespace stencilbench::inline report {

/// Rows of x, y, and the two ends of a whisker or the half sizes of a box.
using DataBlock = std::vector<std::array<double, 4>>;

/// A figure in gnuplot's language, for any terminal.
struct Drawing {
  /// In pixels of the SVG.
  int width = 0;
  int height = 0;
  /// The commands call these $data0, $data1 and so on.
  std::vector<DataBlock> blocks;
  /// The last is `plot`.
  std::string commands;
};

/// Text has the same size at every width. On a narrow page, a row's name stands above its bars.
Drawing lay_out(const Figure& figure, int width);

/// Deals the rows of bars out to pages of about `height` pixels at most, which share their axis.
std::vector<Drawing> lay_out_pages(const Figure& figure, int width, int height);

}  // namespace stencilbench::inline report
