#include "results/import/table.hpp"

#include <algorithm>

#include <array>
#include <boost/spirit/home/x3.hpp>
#include "results/import/time_column.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

constexpr std::size_t most_columns = 1000;
constexpr std::size_t most_cells = 5'000'000;

/// Spreadsheets and web pages also pad with no-break spaces.
std::string_view trim_cell(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  text = trim(text);
  while (text.starts_with(no_break_space)) text = trim(text.substr(no_break_space.size()));
  while (text.ends_with(no_break_space)) text = trim(text.substr(0, text.size() - no_break_space.size()));
  return text;
}

/// Takes rows off the front of CSV text.
class RowReader {
 public:
  RowReader(std::string_view text, char separator, std::size_t widest = most_columns)
      : text_(text), separator_(separator), widest_(widest) {}

  /// The next row that is not blank. Stops reading a row that has too many cells.
  std::optional<TableRow> next() {
    while (!text_.empty()) {
      TableRow row{line_, take_cells()};
      for (std::string& cell : row.cells) cell = std::string(trim_cell(cell));
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty()) return row;
    }
    return std::nullopt;
  }

  /// Whether the text ended inside quotes.
  bool quote_is_open() const { return quote_is_open_; }

 private:
  /// RFC 4180, but blanks may stand before a cell's quotes, and text after them.
  std::vector<std::string> take_cells() {
    namespace x3 = boost::spirit::x3;
    std::vector<std::string> cells;
    const auto start_cell = [&] { cells.emplace_back(); };
    const auto append = [&](const auto& context) { cells.back() += x3::_attr(context); };
    const auto leave_open = [&] { quote_is_open_ = true; };
    const auto separator = x3::lit(separator_);
    const auto quoted =
        '"' >> *((~x3::char_('"'))[append] | ('"' >> x3::char_('"')[append])) >> ('"' | x3::eps[leave_open]);
    const auto cell = x3::eps[start_cell] >> *x3::lit(' ') >> -quoted >> *(x3::char_[append] - separator - '\n');
    const char* end = text_.data();
    x3::parse(end, text_.data() + text_.size(),
              cell >> x3::repeat(std::size_t{0}, widest_)[separator >> cell] >> -x3::lit('\n'));
    line_ += static_cast<std::size_t>(std::count(text_.data(), end, '\n'));
    text_.remove_prefix(end - text_.data());
    return cells;
  }

  std::string_view text_;
  char separator_;
  std::size_t widest_;
  std::size_t line_ = 1;
  bool quote_is_open_ = false;
};

/// How many rows at the top split into a time and something else.
std::size_t separator_score(std::string_view text, char separator) {
  RowReader reader(text, separator);
  std::size_t score = 0;
  for (std::size_t i = 0; i < 2 * header_search_rows; ++i) {
    const std::optional<TableRow> row = reader.next();
    if (!row) break;
    if (row->cells.size() > 1 && row->has_number()) ++score;
  }
  return score;
}

char best_separator(std::string_view text) {
  // The comma comes last, so that it loses a tie: "a;1,5" has a decimal comma.
  constexpr std::array separators = {'\t', ';', ','};
  const char best =
      *std::ranges::max_element(separators, {}, [&](char separator) { return separator_score(text, separator); });
  return separator_score(text, best) > 0 ? best : ',';
}

}  // namespace

std::string_view TableRow::cell(std::size_t column) const {
  return column < cells.size() ? std::string_view(cells[column]) : "";
}

bool TableRow::has_number() const { return std::ranges::any_of(cells, looks_like_time); }

CsvTable parse_table(std::string_view text, Collector& collector) {
  CsvTable table{best_separator(text), {}};
  RowReader reader(text, table.separator);
  std::size_t cells = 0;
  while (std::optional<TableRow> row = reader.next()) {
    collector.move_to(row->place());
    if (reader.quote_is_open()) collector.refuse("a quote is never closed");
    if (row->cells.size() > most_columns) collector.refuse(fmt::format("over the limit of {} columns", most_columns));
    cells += row->cells.size();
    if (cells > most_cells) collector.refuse(fmt::format("over the limit of {} cells", most_cells));
    table.rows.push_back(std::move(*row));
  }
  collector.move_to("");
  return table;
}

std::optional<TableRow> parse_line(std::string_view line, std::size_t number, char separator) {
  // Nsight Compute's raw page has a column for each of thousands of metrics.
  constexpr std::size_t widest = 50'000;
  RowReader reader(line, separator, widest);
  std::optional<TableRow> row = reader.next();
  if (!row || reader.quote_is_open() || row->cells.size() > widest) return std::nullopt;
  row->line = number;
  return row;
}

void refuse_wider_row(const TableRow& row, const TableRow& header, const Collector& collector) {
  if (row.cells.size() <= header.cells.size()) return;
  collector.refuse(fmt::format("{} cells, where line {} has {}; put quotes around a name or number with a comma",
                               row.cells.size(), header.line, header.cells.size()));
}

std::string_view without_zero_fraction(std::string_view cell) {
  const std::string_view whole = cell.substr(0, cell.size() - 2);
  return (cell.ends_with(".0") || cell.ends_with(",0")) && parse_integer(whole) ? whole : cell;
}

}  // namespace stencilbench::inline results
