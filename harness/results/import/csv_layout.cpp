#include "results/import/csv_layout.hpp"

#include <algorithm>

#include "results/import/column_title.hpp"
#include "results/import/table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

using CsvRows = std::span<const TableRow>;

/// All that fit equally well.
std::vector<std::size_t> best_columns(const std::vector<ColumnTitle>& titles, int (*fit)(const ColumnTitle&)) {
  std::vector<std::size_t> best;
  int best_fit = 1;
  for (std::size_t column = 0; column < titles.size(); ++column) {
    const int column_fit = fit(titles[column]);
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

/// A percentage, a date or a time of day, whatever its column is called.
bool is_share_or_moment(std::string_view cell) {
  if (cell.find_first_of("0123456789") == std::string_view::npos || looks_like_time(cell)) return false;
  return cell.ends_with('%') || cell.find(':') != std::string_view::npos || std::ranges::count(cell, '-') == 2 ||
         std::ranges::count(cell, '/') == 2;
}

/// Seconds or milliseconds from 1970 to this century.
bool could_be_unix_time(std::string_view cell) {
  const double value = parse_real(cell).value_or(0);
  return (value > 1e9 && value < 4e9) || (value > 1e12 && value < 4e12);
}

/// The columns that could hold the times, going by the titles and by the first row of results.
std::vector<std::size_t> time_columns(std::vector<ColumnTitle> titles, CsvRows rows) {
  const CsvRows top = rows.first(std::min<std::size_t>(rows.size(), 5));
  const auto first = std::ranges::find_if(top, &TableRow::has_number);
  if (first == top.end()) return best_columns(titles, time_fit);
  const auto has_time_unit = [](const ColumnTitle& title) { return !title.unit.empty() && time_fit(title) > 0; };
  const bool has_better = std::ranges::any_of(titles, has_time_unit);
  for (std::size_t column = 0; column < titles.size(); ++column) {
    const std::string_view cell = first->cell(column);
    const bool is_stamp = has_better && titles[column].unit.empty() && could_be_unix_time(cell);
    if (is_stamp || is_share_or_moment(cell)) titles[column] = ColumnTitle("");
  }
  return best_columns(titles, time_fit);
}

/// If `rows` start with a header.
std::optional<CsvLayout> layout_from_titles(CsvRows rows, Collector& collector) {
  const TableRow& row = rows.front();
  if (row.has_number()) return std::nullopt;
  const std::vector<ColumnTitle> titles = titles_of(row);
  const std::vector<std::size_t> names = best_columns(titles, name_fit);
  const std::vector<std::size_t> times = time_columns(titles, rows.subspan(1));
  const std::vector<std::size_t> units = best_columns(titles, unit_fit);
  std::vector<std::size_t> calls = best_columns(titles, calls_fit);
  if (names.empty() || times.empty() || names == times) return std::nullopt;
  CsvLayout layout = {&row, rows.subspan(1), only_column(names, row, "name", collector),
                      only_column(times, row, "time", collector)};
  if (!units.empty()) layout.unit_column = only_column(units, row, "unit", collector);
  const ColumnTitle& time = titles[layout.time_column];
  const bool is_total = time.has_any({"total", "sum", "cumulative"}) && time_fit(time) <= 2;
  // Beside a time per call, a "cell count" is no count of calls.
  std::erase_if(calls, [&](std::size_t column) {
    const ColumnTitle& title = titles[column];
    return !is_total && !title.has_any({"calls", "call", "ncalls", "instances", "invocations", "launches"}) &&
           title.words != std::vector<std::string>{"count"};
  });
  if (calls.empty()) return layout;
  layout.calls_column = only_column(calls, row, "calls", collector);
  layout.is_total = is_total;
  layout.counts_model_calls = !titles[*layout.calls_column].has_any({"iterations"});
  return layout;
}

bool could_be_title(std::string_view cell) {
  const ColumnTitle title(cell);
  if (cell.starts_with('#') || (title.unit.empty() && cell.find_first_of("0123456789") != std::string_view::npos) ||
      looks_like_time(cell)) {
    return false;
  }
  if (title.words.empty()) return !title.unit.empty() || title.is_share;
  return to_lower(cell) != "n/a" &&
         !title.has_any({"nan", "inf", "infinity", "na", "null", "none", "error", "failed", "timeout", "skipped"});
}

/// For a header that is missing or in words that we do not know: a name, a time, and perhaps a unit, as in
/// `rows[index]`.
std::optional<CsvLayout> layout_from_values(CsvRows rows, std::size_t index) {
  const std::vector<std::string>& cells = rows[index].cells;
  const auto name =
      static_cast<std::size_t>(std::ranges::find_if(cells, [](auto& cell) { return !cell.empty(); }) - cells.begin());
  const bool has_unit = cells.size() == name + 3 && units_per_second(cells.back());
  if ((cells.size() != name + 2 && !has_unit) || !looks_like_time(cells[name + 1])) return std::nullopt;
  CsvLayout layout = {nullptr, {}, name, name + 1};
  if (has_unit) layout.unit_column = name + 2;
  // Rows of the same shape just above are results without a readable time, up to the header if there is one.
  while (layout.header == nullptr && index > 0 && rows[index - 1].cells.size() == cells.size()) {
    const TableRow& above = rows[index - 1];
    if (could_be_title(above.cell(layout.time_column)) || name_fit(ColumnTitle(above.cell(name))) == 3) {
      layout.header = &above;
    } else {
      --index;
    }
  }
  layout.rows = rows.subspan(index);
  return layout;
}

/// A comment may lie between a header and its first row, and must not hide what the header says.
bool is_under_other_title(CsvRows rows, const CsvLayout& layout) {
  auto above = rows.first(layout.rows.data() - rows.data());
  while (!above.empty() && above.back().cells.size() == 1) above = above.first(above.size() - 1);
  if (above.empty() || above.back().cells.size() != layout.rows.front().cells.size()) return false;
  return ColumnTitle(above.back().cell(layout.time_column)).is_no_time();
}

std::optional<CsvLayout> first_layout(CsvRows rows, Collector& collector) {
  const std::size_t searched = std::min(rows.size(), header_search_rows);
  for (std::size_t index = 0; index < searched; ++index) {
    if (auto layout = layout_from_titles(rows.subspan(index), collector)) return layout;
  }
  for (std::size_t index = 0; index < searched; ++index) {
    if (auto layout = layout_from_values(rows, index))
      return is_under_other_title(rows, *layout) ? std::nullopt : layout;
    // Without titles, a row of results in another shape must not pass for a title row.
    const std::vector<std::string>& cells = rows[index].cells;
    if (cells.size() > 2 && looks_like_time(cells.back())) break;
  }
  return std::nullopt;
}

/// Whether a row among those of `layout` is the header of another table, and not a result without a time.
bool starts_table(const TableRow& row, const CsvLayout& layout) {
  if (row.cells.size() < 2 || looks_like_time(row.cell(layout.time_column)) || row.has_number()) return false;
  if (layout.header != nullptr && row.cells == layout.header->cells) return false;
  const std::vector<ColumnTitle> titles = titles_of(row);
  const std::string_view name = row.cell(layout.name_column);
  if (layout.header != nullptr && !name.empty() && name == layout.header->cell(layout.name_column)) return true;
  const auto best_fit = [&](int (*fit)(const ColumnTitle&)) {
    const std::vector<std::size_t> best = best_columns(titles, fit);
    return best.empty() ? 0 : fit(titles[best.front()]);
  };
  if (best_fit(name_fit) > 1) return true;
  const ColumnTitle time(row.cell(layout.time_column));
  const bool has_figures = could_be_title(row.cell(layout.time_column)) && time.is_no_time();
  if (best_fit(name_fit) == 1 && (best_fit(time_fit) > 0 || has_figures)) return true;
  return !name.empty() && !time.words.empty() && units_per_second(time.unit);
}

/// Enough of one for starts_table() to find where the table ends.
CsvLayout layout_without_times(CsvRows rows) {
  const std::vector<std::size_t> names = best_columns(titles_of(rows.front()), name_fit);
  const std::size_t name = names.empty() ? 0 : names.front();
  return {&rows.front(), rows.subspan(1), name, name == 0 ? 1U : 0U};
}

}  // namespace

std::vector<CsvLayout> find_layouts(const CsvTable& table, Collector& collector) {
  std::vector<CsvLayout> layouts;
  const std::optional<CsvLayout> first = first_layout(table.rows, collector);
  if (!first) return layouts;
  CsvLayout current = *first;
  for (bool is_wanted = true;;) {
    const auto end =
        std::ranges::find_if(current.rows, [&](const TableRow& row) { return starts_table(row, current); });
    const CsvRows rest(end, current.rows.end());
    if (is_wanted) layouts.emplace_back(current).rows = {current.rows.begin(), end};
    if (rest.empty()) return layouts;
    std::optional<CsvLayout> next = layout_from_titles(rest, collector);
    if (!next && rest.size() > 1) next = layout_from_values(rest, 1);
    is_wanted = next && next->header != nullptr && !ColumnTitle(next->header->cell(next->time_column)).is_no_time();
    if (!is_wanted) collector.note(fmt::format("left out the table at {}, which has no times", rest.front().place()));
    current = is_wanted ? *next : layout_without_times(rest);
  }
}

}  // namespace stencilbench::inline results
