#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "results/import/collector.hpp"
#include "results/import/table.hpp"

namespace stencilbench::inline results {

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
