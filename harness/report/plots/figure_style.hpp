#pragma once

#include <string>

#include "report/plots/figure.hpp"

namespace stencilbench::inline report {

/// What a user may change about a figure for a talk. None of it changes a value or hides a warning.
struct FigureStyle {
  /// The figure's own title then stands under it.
  std::string title;
  /// The longest bar first.
  bool sorted = false;
  /// Leaves out the rows that have no bar, and says how many they were.
  bool skip_empty = false;
  /// Leaves out ".default", and "language=gt4py" if every row has it.
  bool short_names = false;
};

Figure restyled(Figure figure, const FigureStyle& style);

}  // namespace stencilbench::inline report
