#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "report/plots/figure.hpp"

namespace stencilbench::inline driver {

/// What `plot` and `report` show. Each run is a baseline's name, an id, "latest" or an imported file.
struct PublishOptions {
  std::filesystem::path database;
  /// By default the latest that is not `reference`.
  std::string run;
  /// The run that has the reference times of the speedup figures, if not `run` itself.
  std::string reference;
  bool allow_mismatch = false;
  std::filesystem::path folder;
  /// The two sides of the speedup figures, as in FigureSources.
  std::string of;
  std::string over;
};

struct PlotChoices {
  /// Patterns, as for the `history` command.
  std::vector<std::string> history;
  /// The kinds of figure to draw, such as "speedup". Empty means all.
  std::vector<std::string> kinds;
  FigureStyle style;
};

struct PlotFiles {
  /// Without an extension.
  std::vector<std::filesystem::path> figures;
  std::vector<std::string> left_out;
};

/// Writes each figure as SVG, PNG and PDF, with its data and its gnuplot script. Throws a UserError without gnuplot,
/// if there is nothing to draw, or if a speedup that was asked for cannot be drawn.
PlotFiles write_plots(const PublishOptions& options, const PlotChoices& choices);

/// Writes index.html, and returns its path. Without a `baseline`, compares with the one that the run replayed, or else
/// with the previous run. Tells `note` of plots that were asked for or due, but could not be drawn.
std::filesystem::path write_report(const PublishOptions& options, const std::string& baseline,
                                   const std::function<void(const std::string&)>& note);

}  // namespace stencilbench::inline driver
