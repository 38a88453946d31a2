#include "results/import/table.hpp"

#include <algorithm>
#include <array>
#include <boost/spirit/home/x3.hpp>
#include <limits>
#include <utility>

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

constexpr std::string_view decimal_digits = "0123456789";

/// A cell's number under either decimal mark, and what follows it.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;
  std::string unit;
};

/// The digits of "1234" or "1,234", provided that any groups are of three.
std::optional<std::string> ungrouped(std::string_view whole) {
  const std::size_t first_mark = whole.find_first_not_of(decimal_digits);
  if (first_mark == std::string_view::npos) return std::string(whole);
  const std::vector<std::string> groups = split(whole, whole[first_mark]);
  const bool in_threes = std::all_of(groups.begin() + 1, groups.end(), [](auto& group) { return group.size() == 3; });
  const bool is_mark = std::string_view(".,' ").find(whole[first_mark]) != std::string_view::npos;
  if (!is_mark || first_mark == 0 || first_mark > 3 || whole.front() == '0' || !in_threes) return std::nullopt;
  return join(groups, "");
}

std::optional<double> number_with_mark(std::string_view number, char decimal_mark) {
  const std::size_t start = number.starts_with('-') || number.starts_with('+') ? 1 : 0;
  const std::size_t end = std::min(number.find_first_of(std::string{decimal_mark, 'e', 'E'}), number.size());
  const std::optional<std::string> whole = ungrouped(number.substr(start, end - start));
  if (!whole) return std::nullopt;
  std::string rest(number.substr(end));
  if (rest.starts_with(decimal_mark)) {
    rest.front() = '.';
  } else if (!rest.empty() && whole->size() != end - start) {
    return std::nullopt;  // Nobody groups the digits of 1.234e5.
  }
  return parse_real(std::string(number.substr(0, start)) + *whole + rest);
}

Readings readings_of(std::string_view cell) {
  constexpr std::size_t longest_time = 100;
  if (cell.size() > longest_time) return {};
  if (const auto whole = parse_integer(cell)) return {static_cast<double>(*whole), static_cast<double>(*whole), ""};
  const std::string text = plain_typography(cell);
  // A spreadsheet marks a number that is stored as text with an apostrophe.
  const std::size_t start = text.starts_with('\'') ? 1 : 0;
  std::size_t end = text.find_last_of(decimal_digits);
  if (end == std::string::npos) return {};
  end += text[end + 1] == '.' ? 2 : 1;
  const std::string_view number = std::string_view(text).substr(start, end - start);
  return {number_with_mark(number, '.'), number_with_mark(number, ','), std::string(trim(text.substr(end)))};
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

std::string plain_typography(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 7> replacements = {{{"\u2212", '-'},
                                                                              {"\u00A0", ' '},
                                                                              {"\u202F", ' '},
                                                                              {"\u2009", ' '},
                                                                              {"\u2019", '\''},
                                                                              {"\uFF08", '('},
                                                                              {"\uFF09", ')'}}};
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const auto starts_text = [&](const auto& replacement) { return text.starts_with(replacement.first); };
    const bool is_ascii = static_cast<unsigned char>(text.front()) < 0x80;
    const auto* found = is_ascii ? replacements.end() : std::ranges::find_if(replacements, starts_text);
    plain += found == replacements.end() ? text.front() : found->second;
    text.remove_prefix(found == replacements.end() ? 1 : found->first.size());
  }
  return plain;
}

bool looks_like_time(std::string_view cell) {
  const Readings readings = readings_of(cell);
  return (readings.with_point || readings.with_comma) && (readings.unit.empty() || units_per_second(readings.unit));
}

TimeColumn::TimeColumn(std::span<const TableRow> rows, std::size_t column, char separator)
    : column_(column), separator_(separator) {
  for (const TableRow& row : rows) observe(row.cell(column));
}

void TimeColumn::observe(std::string_view cell) {
  const Readings readings = readings_of(cell);
  has_points_ = has_points_ || (readings.with_point && !readings.with_comma);
  has_commas_ = has_commas_ || (readings.with_comma && !readings.with_point);
}

WrittenTime TimeColumn::read(std::string_view cell, const Collector& collector) const {
  // Full-width digits, which start with these bytes, are refused rather than taken for a missing time.
  const bool has_digits = cell.find_first_of(decimal_digits) != std::string_view::npos || cell.starts_with("\xEF\xBC");
  if (!has_digits || cell.starts_with('#')) {
    return {std::numeric_limits<double>::quiet_NaN(), ""};
  }
  const auto [with_point, with_comma, unit] = readings_of(cell);
  if (!with_point && !with_comma) collector.refuse(fmt::format("'{}' is not a time", cell));
  if (!with_point) return {*with_comma, unit};
  if (!with_comma || with_point == with_comma) return {*with_point, unit};
  if (has_points_ != has_commas_) return {has_points_ ? *with_point : *with_comma, unit};
  // Nothing suggests that the file was written where points group digits.
  const bool point_is_decimal = !has_commas_ && separator_ != ';';
  if (point_is_decimal && (commas_group_ || cell.find(',') == std::string_view::npos)) return {*with_point, unit};
  const double small = std::min(*with_point, *with_comma);
  const double large = std::max(*with_point, *with_comma);
  collector.refuse(
      fmt::format("'{}' may mean {} or {}; write it as {:.4f} or {:.1f}", cell, small, large, small, large));
}

}  // namespace stencilbench::inline results
