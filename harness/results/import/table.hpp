// The rows and cells of CSV text, and the times in them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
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

/// Turns typographic minus signs, spaces, apostrophes and brackets into plain ones.
std::string plain_typography(std::string_view text);

/// Whether the cell holds a number, in any notation that TimeColumn reads, and at most a unit of time after it.
bool looks_like_time(std::string_view cell);

/// Reads the times of a table's column, with decimal points or commas and with or without grouped digits.
/// Whether "1,234" is over a thousand is settled by the column's other numbers, or else refused.
class TimeColumn {
 public:
  /// Learns from the cells of `rows` in that column.
  TimeColumn(std::span<const TableRow> rows, std::size_t column, char separator);

  /// Learns from a number that was written the same way.
  void observe(std::string_view cell);
  /// For a tool that is known to write 1,234 for over a thousand, unless its other numbers say otherwise.
  void expect_grouping_commas() { commas_group_ = separator_ != ';'; }

  /// The unit is the one in the cell, if any. A cell without a number, such as "n/a", gives NaN.
  WrittenTime read(const TableRow& row, const Collector& collector) const { return read(row.cell(column_), collector); }
  WrittenTime read(std::string_view cell, const Collector& collector) const;

 private:
  std::size_t column_;
  char separator_;
  /// Whether a number was seen that can only have that decimal mark.
  bool has_points_ = false;
  bool has_commas_ = false;
  bool commas_group_ = false;
};

}  // namespace stencilbench::inline results
