#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/import/collector.hpp"

namespace stencilbench::inline results {

struct TableRow {
  std::size_t line = 0;
  /// Unquoted and trimmed, without the empty ones at the end. Never none.
  std::vector<std::string> cells;

  /// "" past the end.
  std::string_view cell(std::size_t column) const;
  /// Whether any cell looks like a time.
  bool has_number() const;
  /// For Collector::move_to.
  std::string place() const { return "line " + std::to_string(line); }
};

/// A CSV file without its blank rows.
struct CsvTable {
  char separator = ',';
  std::vector<TableRow> rows;
};

/// A header must be among this many rows at the top.
constexpr std::size_t header_search_rows = 200;

/// Splits at tabs, semicolons or commas, whichever sets most numbers apart.
CsvTable parse_table(std::string_view text, Collector& collector);

/// One line of a large file. Nothing if it is blank, ends inside quotes or has over 50,000 cells.
std::optional<TableRow> parse_line(std::string_view line, std::size_t number, char separator);

/// Refuses a row that has more cells than the header, as when a decimal comma splits a number.
void refuse_wider_row(const TableRow& row, const TableRow& header, const Collector& collector);

/// "8" for the "8.0" that pandas or a spreadsheet makes of it. Any other cell stays.
std::string_view without_zero_fraction(std::string_view cell);

}  // namespace stencilbench::inline results
