#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compare/history.hpp"
#include "report/plots/figure.hpp"
#include "results/aliases.hpp"

namespace stencilbench::inline report {

struct FigureSet {
  std::vector<Figure> figures;
  /// A sentence for each figure, or kind of figure, that the data do not allow.
  std::vector<std::string> left_out;
};

/// Another run's times, in place of the references that ran beside the cases.
struct OutsideReference {
  const Run* run = nullptr;
  /// Draws ratios even if grid, levels or device differ or are not stated.
  bool allow_mismatch = false;
};

/// Points into the histories of the database, for each case of a run; null for a case that has none.
std::vector<const SeriesHistory*> histories_of(const Run& run, const std::vector<SeriesHistory>& all,
                                               const Aliases& aliases);

struct FigureSources {
  const Run& run;
  OutsideReference reference;
  /// As from histories_of().
  std::vector<const SeriesHistory*> histories;
  /// Chooses the cases whose history is drawn. Without it, they are the few with the largest changes.
  std::function<bool(const std::string&)> wants_history;
  /// The implementations whose speedup is drawn, and those that it is over, which with a `reference` are that run's.
  /// By default, ours and foreign code, over the references and over foreign code.
  std::string of;
  std::string over;
};

/// Whether the word stands for an implementation in the run: "reference", a fusion mode, "foreign", or the name of a
/// foreign implementation or of an edited bundle.
bool has_side(const Run& run, const std::string& word);
/// Throws a UserError that lists them, unless it does or is empty.
void require_side(const char* option, const Run& run, const std::string& word);

inline std::vector<std::string> figure_kinds() {
  return {"speedup", "fusion", "precision", "chiplets", "sweep", "bandwidth", "history"};
}

/// Every figure of these kinds that the data allow, each with a name of its own.
FigureSet make_figures(const FigureSources& sources, const std::vector<std::string>& kinds = figure_kinds());

}  // namespace stencilbench::inline report
