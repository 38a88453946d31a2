// A table of names and times, as people make them by hand or in a spreadsheet.

#include <algorithm>
#include <cctype>
#include <cmath>

#include "results/import/formats.hpp"
#include "results/import/time_column.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

struct CsvLayout {
  /// Null if the file has none.
  const TableRow* header = nullptr;
  std::size_t first_row = 0;
  std::size_t name_column = 0;
  std::size_t time_column = 0;
  std::optional<std::size_t> unit_column;
};

/// A column's title in lower-case words, and apart from them its unit: "Wall time (ms)", "time_ms" or "timeMs".
struct ColumnTitle {
  std::vector<std::string> words;
  std::string unit;

  explicit ColumnTitle(std::string_view title) {
    std::string spaced;
    unsigned char previous = ' ';
    for (const unsigned char letter : title) {
      if (std::isupper(letter) != 0 && std::islower(previous) != 0) spaced += ' ';
      spaced += letter >= 0x80 || std::isalnum(letter) != 0 ? static_cast<char>(letter) : ' ';
      previous = letter;
    }
    // "GB/s" and "items per second" are not times, but "time/ms" is.
    const std::string lower = to_lower(spaced);
    const bool is_rate = (lower + " ").find("per s ") != std::string::npos ||
                         lower.find("per sec") != std::string::npos ||
                         (title.find("/s") != std::string_view::npos && lower.find("time") == std::string::npos);
    for (const std::string& word : split(lower, ' ')) {
      if (units_per_second(word) && !is_rate) {
        unit = word;
      } else if (!word.empty() && word != "in") {
        words.push_back(word);
      }
    }
  }

  bool has_any(std::initializer_list<std::string_view> wanted) const {
    return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) != words.end();
  }
};

// How well a title fits a role: 0 not at all, and the higher the better.

int name_fit(const ColumnTitle& title) {
  if (title.words.size() == 1 && title.has_any({"name"})) return 3;
  const bool names_code =
      title.has_any({"benchmark", "case", "stencil", "kernel", "test", "timer", "function", "routine", "program"});
  if (names_code && title.words.size() == 2 && title.has_any({"name"})) return 2;
  return names_code && title.words.size() == 1 ? 1 : 0;
}

int unit_fit(const ColumnTitle& title) { return title.words.size() <= 2 && title.has_any({"unit", "units"}) ? 1 : 0; }

int time_fit(const ColumnTitle& title) {
  const bool says_time = title.has_any({"time", "times", "runtime", "walltime", "duration", "elapsed", "latency"});
  const bool only_says_time = title.words.size() == (says_time ? 1 : 0);
  if (title.has_any({"unit", "units", "std", "stddev", "stdev", "error", "date", "start", "end"})) return 0;
  if (only_says_time) return title.unit.empty() ? (says_time ? 5 : 0) : 6;
  if (title.has_any({"median"})) return 4;
  if (title.has_any({"mean", "avg", "average"})) return 3;
  if (says_time && title.has_any({"real", "wall"})) return 2;
  return says_time || !title.unit.empty() ? 1 : 0;
}

/// All that fit equally well.
std::vector<std::size_t> best_columns(const TableRow& header, int (*fit)(const ColumnTitle&)) {
  std::vector<std::size_t> best;
  int best_fit = 1;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    const int column_fit = fit(ColumnTitle(header.cells[column]));
    if (column_fit > best_fit) best.clear();
    if (column_fit >= best_fit) best.push_back(column);
    best_fit = std::max(best_fit, column_fit);
  }
  return best;
}

std::size_t only_column(const std::vector<std::size_t>& columns, const TableRow& header, std::string_view role,
                        Collector& collector) {
  if (columns.size() == 1) return columns.front();
  collector.move_to(header.place());
  collector.refuse(fmt::format("both '{}' and '{}' could be the {}; keep one, or call it '{}'", header.cell(columns[0]),
                               header.cell(columns[1]), role, role));
}

std::optional<CsvLayout> layout_from_titles(const Table& table, std::size_t index, Collector& collector) {
  const TableRow& row = table.rows[index];
  if (std::any_of(row.cells.begin(), row.cells.end(), looks_like_time)) return std::nullopt;
  const std::vector<std::size_t> names = best_columns(row, name_fit);
  const std::vector<std::size_t> times = best_columns(row, time_fit);
  const std::vector<std::size_t> units = best_columns(row, unit_fit);
  if (names.empty() || times.empty() || names == times) return std::nullopt;
  CsvLayout layout = {&row, index + 1, only_column(names, row, "name", collector),
                      only_column(times, row, "time", collector)};
  if (!units.empty()) layout.unit_column = only_column(units, row, "unit", collector);
  return layout;
}

bool could_be_title(std::string_view cell) {
  const ColumnTitle title(cell);
  if (cell.starts_with('#') || cell.find_first_of("0123456789") != std::string_view::npos) return false;
  if (title.words.empty()) return !title.unit.empty();
  return to_lower(cell) != "n/a" &&
         !title.has_any({"nan", "inf", "infinity", "na", "null", "none", "error", "failed", "timeout", "skipped"});
}

/// For a file whose header is missing or in words that we do not know: a name, a time, and perhaps a unit.
std::optional<CsvLayout> layout_from_values(const Table& table, std::size_t index) {
  const std::vector<std::string>& cells = table.rows[index].cells;
  const auto name = static_cast<std::size_t>(
      std::find_if(cells.begin(), cells.end(), [](auto& cell) { return !cell.empty(); }) - cells.begin());
  const bool has_unit = cells.size() == name + 3 && units_per_second(cells.back());
  if ((cells.size() != name + 2 && !has_unit) || !looks_like_time(cells[name + 1])) return std::nullopt;
  CsvLayout layout = {nullptr, index, name, name + 1};
  if (has_unit) layout.unit_column = name + 2;
  // Rows of the same shape just above are results without a readable time, up to the header if there is one.
  while (layout.header == nullptr && layout.first_row > 0) {
    const TableRow& above = table.rows[layout.first_row - 1];
    if (above.cells.size() != cells.size()) break;
    if (could_be_title(above.cell(layout.time_column))) {
      layout.header = &above;
    } else {
      --layout.first_row;
    }
  }
  return layout;
}

std::optional<CsvLayout> find_layout(const Table& table, Collector& collector) {
  const std::size_t searched = std::min(table.rows.size(), header_search_rows);
  for (std::size_t index = 0; index < searched; ++index) {
    if (auto layout = layout_from_titles(table, index, collector)) return layout;
  }
  for (std::size_t index = 0; index < searched; ++index) {
    if (auto layout = layout_from_values(table, index)) return layout;
    // Without titles, a row of results in another shape must not pass for a title row.
    const std::vector<std::string>& cells = table.rows[index].cells;
    if (cells.size() > 2 && looks_like_time(cells.back())) break;
  }
  return std::nullopt;
}

void note_unread_parts(const Table& table, const CsvLayout& layout, Collector& collector) {
  const std::size_t above = layout.first_row - (layout.header == nullptr ? 0 : 1);
  if (above > 0) collector.note(fmt::format("left out the text above line {}", table.rows[above].line));
  if (layout.header == nullptr) return;
  std::vector<std::string> unread;
  for (std::size_t column = 0; column < layout.header->cells.size(); ++column) {
    const bool used = column == layout.name_column || column == layout.time_column || column == layout.unit_column;
    if (!used && !layout.header->cell(column).empty()) unread.push_back(layout.header->cells[column]);
  }
  if (unread.empty()) return;
  collector.note(fmt::format("read the times in '{}', and not the columns '{}'",
                             layout.header->cell(layout.time_column), join(unread, "', '")));
}

/// A comment, a section's title, or a row of units below the header.
bool is_remark(const TableRow& row, const CsvLayout& layout) {
  if (looks_like_time(row.cell(layout.time_column))) return row.cells.front().starts_with("# ");
  return row.cells.front().starts_with('#') || row.cell(layout.name_column).empty();
}

/// Whether the row is a spreadsheet's sum of those above. ICON has a timer called "total", so the name is not enough.
bool is_total(std::string_view name, double value, double sum_above) {
  const std::string word = to_lower(name);
  return (word == "total" || word == "sum") && std::abs(value - sum_above) <= 1e-3 * sum_above;
}

}  // namespace

bool read_plain_csv(const Table& table, Collector& collector) {
  const std::optional<CsvLayout> layout = find_layout(table, collector);
  if (!layout) return false;
  note_unread_parts(table, *layout, collector);
  const TableRow& model = layout->header == nullptr ? table.rows[layout->first_row] : *layout->header;
  const std::string header_unit = layout->header == nullptr ? "" : ColumnTitle(model.cell(layout->time_column)).unit;
  const TimeColumn times(table, layout->first_row, layout->time_column);
  double sum = 0;
  for (const TableRow& row : table.rows_from(layout->first_row)) {
    const bool repeats_header = layout->header != nullptr && row.cells == model.cells;
    if (repeats_header || is_remark(row, *layout)) continue;
    collector.move_to(row.place());
    refuse_wider_row(row, model, collector);
    WrittenTime time = times.read(row, collector);
    if (is_total(row.cell(layout->name_column), time.value, sum)) {
      collector.note(fmt::format("left out the total in line {}", row.line));
      continue;
    }
    if (std::isfinite(time.value)) sum += time.value;
    if (time.unit.empty() && layout->unit_column) time.unit = row.cell(*layout->unit_column);
    if (time.unit.empty()) time.unit = header_unit;
    collector.add_time(row.cell(layout->name_column), time);
  }
  return true;
}

}  // namespace stencilbench
