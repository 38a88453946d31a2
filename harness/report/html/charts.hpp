#pragma once

#include <string>

#include "compare/history.hpp"

// Small inline SVG charts. There are hundreds in a report, and they must not need gnuplot.

namespace stencilbench {

/// Each sample in the order of process and round, beside the replayed baseline's. There must be at least one.
std::string samples_chart(const CaseResult& result);

/// Each run's median with the changes found, and a ring on this run.
std::string history_chart(const SeriesHistory& history, std::int64_t run_id);

}  // namespace stencilbench
