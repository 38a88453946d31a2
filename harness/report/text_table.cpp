#include "report/text_table.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// Counts UTF-8 characters, not bytes.
std::size_t cell_width(std::string_view cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

}  // namespace

TextTable::TextTable(const std::vector<Column>& columns) : alignments_(mapped(columns, &Column::align)) {
  add_row(mapped(columns, &Column::title));
}

void TextTable::add_row(std::vector<std::string> cells) {
  ensure(cells.size() <= alignments_.size(), "a table row has more cells than the table has columns");
  cells.resize(alignments_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

void TextTable::drop_empty_columns() {
  for (auto column = std::ssize(alignments_) - 1; column >= 0; --column) {
    if (std::any_of(rows_.begin() + 1, rows_.end(), [&](const auto& row) { return !row[column].empty(); })) continue;
    alignments_.erase(alignments_.begin() + column);
    for (auto& row : rows_) row.erase(row.begin() + column);
  }
}

std::string TextTable::render(std::string_view indent) const {
  std::vector<std::size_t> widths(alignments_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], cell_width(row[i]));
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - cell_width(row[i]), ' ');
      line += alignments_[i] == Align::left ? row[i] + padding : padding + row[i];
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty() || &row != &rows_.front()) text += line + '\n';
  }
  return text;
}

}  // namespace stencilbench::inline report
