// Keeps rows of one name apart if they differ in a column that is not known to vary from sample to sample.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "results/import/collector.hpp"
#include "results/import/column_title.hpp"

namespace stencilbench::inline results {

/// Whether the title is a usual one for what was run, such as `backend` or `size`.
bool names_condition(const ColumnTitle& title);
/// Whether the column holds what was measured, or which repetition a row is.
bool varies_by_sample(const ColumnTitle& title);

class RowConditions {
 public:
  /// Titles and cells, whose text must outlive this.
  using Cells = std::vector<std::pair<std::string_view, std::string_view>>;

  /// Call it for every row first.
  void observe(std::string_view name, const Cells& cells);
  /// The name, and "/TITLE=CELL" for each column in which its rows differ.
  std::string name_of(std::string_view name, const Cells& cells, Collector& collector) const;

 private:
  struct Column {
    std::string_view first_cell;
    bool differs = false;
  };

  /// By name, then by title in lower case.
  std::map<std::string, std::map<std::string, Column>, std::less<>> columns_;
};

}  // namespace stencilbench::inline results
