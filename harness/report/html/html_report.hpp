#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compare/comparison.hpp"
#include "compare/history.hpp"

namespace stencilbench::inline report {

/// The widths, in pixels, at which a report has each figure: for a phone, a small window and a large one.
inline constexpr std::array report_figure_widths = {364, 840, 1200};

struct ReportFigure {
  std::string title;
  /// Tells it from others of the same title.
  std::string caption;
  /// One for each of those widths.
  std::vector<std::string> svgs;
};

/// Why the optimizer did, or did not do, one thing.
struct ReportDecision {
  std::string pass;
  std::string text;
};

struct ReportContent {
  const Run& run;
  std::optional<Comparison> comparison;
  /// Such as "the baseline 'main'".
  std::string base_label;
  /// For each case of the run, or empty. Null for a case without one.
  std::vector<const SeriesHistory*> histories;
  /// By bundle digest, for each bundle that could be read.
  std::map<std::string, std::vector<ReportDecision>> decisions;
  std::vector<ReportFigure> figures;
  /// Why other figures are not there.
  std::vector<std::string> left_out;
};

/// One page that needs no other file and no network. Only sorting, filtering and folding need its script.
std::string html_report(const ReportContent& content);

}  // namespace stencilbench::inline report
