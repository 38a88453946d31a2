#pragma once

#include <string>
#include <vector>

#include "compare/history.hpp"

// Small inline SVG charts. There are hundreds in a report, and they must not need gnuplot.

namespace stencilbench::inline report {

/// Each sample in the order of process and round, beside the replayed baseline's. There must be at least one.
std::string samples_chart(const CaseResult& result);

/// The positions of the points that a report names: the latest ones, this run's, and the ends of each change. A year of
/// runs would otherwise make the page many times larger.
std::vector<std::size_t> named_points(const SeriesHistory& history, std::int64_t run_id);

/// Each run's median with the changes found, and a ring on this run if it has a time.
std::string history_chart(const SeriesHistory& history, std::int64_t run_id);

}  // namespace stencilbench::inline report
