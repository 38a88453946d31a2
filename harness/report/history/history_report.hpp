#pragma once

#include <string>
#include <vector>

#include "compare/history.hpp"
#include "report/text_table.hpp"

namespace stencilbench::inline report {

/// For each machine and setting: one row a series, then one row a change with its commit range and cause.
/// `with_points` adds a row for each run of each series.
std::string history_text(const std::vector<SeriesHistory>& histories, bool with_points = false);

/// {"series": [{"name", "machine", "threads", "cache", "runs", "latest", "changes": [...], "points": [...]}]}.
std::string history_json(const std::vector<SeriesHistory>& histories);

/// Such as "+12.0% step, 2026-01-31; cause: code; commits 0a1b2c3d4e..5f6a7b8c9d; runs 4..5; new code in
/// run 5 (5f6a7b8c9d)."
std::string change_sentence(const HistoryChange& change);
/// For a series without a change: that none was found, or that it is too short to search.
std::string no_change_sentence(const Series& series);
/// Ten digits, and a "+" if the working tree had changes. Empty outside a repository.
std::string short_commit(const SeriesPoint& point);
/// A row for each of these points, with a note such as "new code, disturbed".
TextTable points_table(const Series& series, const std::vector<std::size_t>& positions, bool dates_only);
/// The index of one of the series' points.
std::size_t position_in(const Series& series, const SeriesPoint& point);

}  // namespace stencilbench::inline report
