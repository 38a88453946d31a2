#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stencilbench::inline report {

enum class Align : std::uint8_t { left, right };

/// Plain-text columns, two spaces apart. Every cell goes through printable(), and no line ends in a space.
class TextTable {
 public:
  struct Column {
    std::string title;
    Align align = Align::left;
  };

  explicit TextTable(const std::vector<Column>& columns);

  /// A row may have fewer cells than there are columns.
  void add_row(std::vector<std::string> cells);
  bool empty() const { return rows_.size() == 1; }
  /// Removes each column that has nothing under its title. Call it after the last row.
  void drop_empty_columns();

  /// The titles, unless all are empty, and then the rows. Each line starts with `indent` and ends with a newline.
  std::string render(std::string_view indent = "") const;

 private:
  std::vector<Align> alignments_;
  /// The first holds the titles.
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace stencilbench::inline report
