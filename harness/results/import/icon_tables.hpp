// Finds the tables of ICON's timer report in a log.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "results/import/collector.hpp"

namespace stencilbench::inline results {

/// A time that ICON has rounded or cut short.
struct IconTime {
  /// NaN for ">99d" and "negative".
  double seconds = 0;
  /// The true time lies between these.
  double least = 0;
  double most = 0;
};

/// Reads "0.00012s", "01m30s", "02h05m", "01d03h", ">99d" and "negative".
std::optional<IconTime> parse_icon_time(std::string_view word);

/// Takes the last word off the text.
std::string_view take_last_word(std::string_view& text);
/// Where the line's prefix ends, if it is like `model` but for its numbers, its words and the blanks between them.
std::optional<std::size_t> prefix_end(std::string_view line, std::string_view model);
/// Whether a line that fits no table has times as a row has.
bool resembles_icon_row(std::string_view line);
/// Run scripts put a stamp such as "2026-05-05T22:22:43.808:" before each line.
void date_from_icon_prefix(std::string_view prefix, Collector& collector);

struct IconTimer {
  std::size_t line = 0;
  std::string name;
  /// Grows with the depth in the tree of timers.
  std::size_t indent = 0;
  /// By title, such as "t_avg"; they point into the log. None if the timer was never stopped.
  std::map<std::string_view, std::string_view> cells;

  /// "" if there is none.
  std::string_view cell(std::string_view title) const { return cells.contains(title) ? cells.at(title) : ""; }
};

struct IconTable {
  /// What a launcher put before the header, such as a time stamp or a rank.
  std::string_view prefix;
  std::vector<IconTimer> timers;
};

struct IconReport {
  /// In the order of their headers.
  std::vector<IconTable> tables;
  /// Those of all titles such as "Timer report, ranks 0-7". Which belongs to which table, the order does not tell.
  std::set<double> rank_counts;
};

/// Notes rows that are damaged and tables that have no end.
IconReport find_icon_report(std::string_view log, Collector& collector);

}  // namespace stencilbench::inline results
