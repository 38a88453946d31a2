// Finds the tables of a hand-made CSV file, and the columns of each.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "results/import/collector.hpp"
#include "results/import/table.hpp"

namespace stencilbench::inline results {

struct CsvLayout {
  /// Null if the file has none.
  const TableRow* header = nullptr;
  /// Up to the next header that differs.
  std::span<const TableRow> rows;
  std::size_t name_column = 0;
  std::size_t time_column = 0;
  std::optional<std::size_t> unit_column;
  std::optional<std::size_t> calls_column;
  /// Whether the time covers all those calls.
  bool is_total = false;
  /// And not the iterations of a benchmark, which say nothing of its weight in a sum.
  bool counts_model_calls = false;

  bool reads(std::size_t column) const {
    return column == name_column || column == time_column || column == unit_column || column == calls_column;
  }
};

/// The tables that have names and times, in order. Notes those that have not.
std::vector<CsvLayout> find_layouts(const CsvTable& table, Collector& collector);

}  // namespace stencilbench::inline results
