#pragma once

#include <cstddef>
#include <string_view>

#include "results/import/collector.hpp"
#include "results/import/table.hpp"

namespace stencilbench {

/// Whether the cell holds a number, in any notation that TimeColumn reads, and at most a unit of time after it.
bool looks_like_time(std::string_view cell);

/// Reads the times of a table's column, with decimal points or commas and with or without grouped digits.
/// Whether "1,234" is over a thousand is settled by the column's other numbers, or else refused.
class TimeColumn {
 public:
  TimeColumn(const Table& table, std::size_t first_row, std::size_t column);

  /// The unit is the one in the cell, if any. A cell without a number, such as "n/a", gives NaN.
  WrittenTime read(const TableRow& row, const Collector& collector) const;

 private:
  std::size_t column_;
  /// '.', ',', or 0 if the column does not show it.
  char decimal_mark_ = 0;
  /// Nothing suggests that the file was written where points group digits.
  bool point_is_decimal_ = false;
};

}  // namespace stencilbench
