// Tables of names and times, as people make them by hand or in a spreadsheet.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "results/case_facts.hpp"
#include "results/import/column_title.hpp"
#include "results/import/csv_layout.hpp"
#include "results/import/formats.hpp"
#include "results/import/table.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// A comment, a section's title, or a row of units below the header.
bool is_remark(const TableRow& row, const CsvLayout& layout) {
  if (looks_like_time(row.cell(layout.time_column))) return row.cells.front().starts_with("# ");
  const std::string name = to_lower(row.cell(layout.name_column));
  return row.cells.front().starts_with('#') || name.empty() || name == "unit" || name == "units" ||
         (row.cells.size() == 1 && name.find(' ') != std::string::npos && ColumnTitle(name).says_time());
}

bool repeats_header(const TableRow& row, const CsvLayout& layout) {
  return layout.header != nullptr && row.cells == layout.header->cells;
}

/// The unit in a title or comment such as "# all times in microseconds" or "unit: us", or "".
std::string unit_in_remark(const TableRow& row) {
  const std::string text = to_lower(join(row.cells, " "));
  const ColumnTitle title(text);
  if (!units_per_second(title.unit) || (!title.says_time() && !title.has_any({"unit", "units", "timings", "values"}))) {
    return "";
  }
  for (const char* before : {"in ", "(", "[", ": ", ":", "= ", "=", "unit ", "units "}) {
    const std::size_t at = text.rfind(before + title.unit);
    if (at == std::string::npos) continue;
    const std::size_t end = at + std::string_view(before).size() + title.unit.size();
    if (end == text.size() || std::isalnum(static_cast<unsigned char>(text[end])) == 0) return title.unit;
  }
  return "";
}

/// Whether the row is a spreadsheet's sum of those above. ICON has a timer called "total", so the name is not enough.
bool is_total(std::string_view name, double value, double sum_above) {
  const std::string word = to_lower(name);
  return (word == "total" || word == "sum") && std::abs(value - sum_above) <= 1e-3 * sum_above;
}

/// The columns in which rows of one name may be different benchmarks.
std::vector<std::size_t> condition_columns(const CsvLayout& layout) {
  std::vector<std::size_t> columns;
  if (layout.header == nullptr) return columns;
  const std::vector<ColumnTitle> titles = titles_of(*layout.header);
  for (std::size_t column = 0; column < titles.size(); ++column) {
    // Without a title, numbers count the rows.
    const auto has_word = [&](const TableRow& row) {
      return !row.cell(column).empty() && !looks_like_time(row.cell(column)) && !is_remark(row, layout);
    };
    const bool is_untitled = layout.header->cell(column).empty();
    const bool is_condition =
        is_untitled ? std::ranges::any_of(layout.rows, has_word) : !varies_by_sample(titles[column]);
    // Beside a time per call, a bare "count" may as well be the size.
    if (is_condition && (!layout.reads(column) || (column == layout.calls_column && !layout.is_total)))
      columns.push_back(column);
  }
  return columns;
}

RowConditions::Cells condition_cells(const TableRow& row, const CsvLayout& layout,
                                     const std::vector<std::size_t>& columns) {
  return mapped(columns, [&](std::size_t column) {
    return std::pair(layout.header->cell(column), without_zero_fraction(row.cell(column)));
  });
}

class PlainCsvReader {
 public:
  PlainCsvReader(const CsvTable& table, const CsvLayout& first, Collector& collector)
      : separator_(table.separator), collector_(collector) {
    const TableRow* start = first.header == nullptr ? first.rows.data() : first.header;
    if (start != table.rows.data()) collector.note(fmt::format("left out the text above line {}", start->line));
    for (const TableRow* row = table.rows.data(); row != start; ++row) {
      if (!row->has_number()) take_remark(*row);
    }
  }

  /// Call it for every table first.
  void observe(const CsvLayout& layout) {
    const std::vector<std::size_t> columns = condition_columns(layout);
    for (const TableRow& row : layout.rows) {
      if (!repeats_header(row, layout) && !is_remark(row, layout))
        conditions_.observe(row.cell(layout.name_column), condition_cells(row, layout, columns));
    }
  }

  void read(const CsvLayout& layout) {
    note_unread_columns(layout);
    const TableRow& model = layout.header == nullptr ? layout.rows.front() : *layout.header;
    const TimeColumn times(layout.rows, layout.time_column, separator_);
    const std::vector<std::size_t> columns = condition_columns(layout);
    start_table(layout);
    for (const TableRow& row : layout.rows) {
      collector_.move_to(row.place());
      if (repeats_header(row, layout)) {
        ++headers_;
      } else if (is_remark(row, layout)) {
        take_remark(row);
        if (!row.cells.front().starts_with('#')) take_unit_cell(row.cell(layout.time_column));
      } else {
        refuse_wider_row(row, model, collector_);
        const RowConditions::Cells cells = condition_cells(row, layout, columns);
        read_result(row, layout, conditions_.name_of(row.cell(layout.name_column), cells, collector_), times);
      }
    }
  }

 private:
  /// Where a name was first seen.
  struct FirstUse {
    int header = 0;
    std::string quantity;
  };

  void start_table(const CsvLayout& layout) {
    title_ = layout.header == nullptr ? ColumnTitle("") : titles_of(*layout.header)[layout.time_column];
    // Plain words for time all mean the same, but "cpu time" and "gpu time" do not.
    quantity_ = time_fit(title_) >= 5 ? "" : join(title_.words, " ");
    sum_ = 0;
    ++headers_;
  }

  void take_remark(const TableRow& row) {
    if (std::string unit = unit_in_remark(row); !unit.empty()) remarked_unit_ = std::move(unit);
  }

  /// From a row of units.
  void take_unit_cell(std::string_view cell) {
    const ColumnTitle stated(cell);
    if (stated.is_no_time()) collector_.refuse(fmt::format("'{}' is no unit of time", cell));
    if (units_per_second(cell)) {
      title_.unit = cell;
    } else if (!stated.unit.empty()) {
      title_.unit = stated.unit;
    }
  }

  std::string unit_for(const TableRow& row, const CsvLayout& layout) const {
    if (layout.unit_column && !row.cell(*layout.unit_column).empty()) return std::string(row.cell(*layout.unit_column));
    if (!title_.unit.empty()) return title_.unit;
    if (remarked_unit_.empty() && title_.says_time() && title_.words.back() == "min") {
      collector_.refuse("'min' in the header may mean minutes or the minimum; write 'time (minutes)' or 'min (ms)'");
    }
    return remarked_unit_;
  }

  void read_result(const TableRow& row, const CsvLayout& layout, std::string name, const TimeColumn& times) {
    WrittenTime time = times.read(row, collector_);
    if (is_total(name, time.value, sum_))
      return collector_.note(fmt::format("left out the total in line {}", row.line));
    if (std::isfinite(time.value)) sum_ += time.value;
    if (time.unit.empty()) time.unit = unit_for(row, layout);
    const FirstUse& first = first_uses_.try_emplace(name, FirstUse{headers_, quantity_}).first->second;
    if (first.quantity != quantity_) {
      name += "/" + (quantity_.empty() ? "time" : quantity_);
      collector_.note("rows of one name under different titles of time were kept apart, as NAME and NAME/TITLE");
    } else if (first.header != headers_) {
      collector_.note("rows of one name under several headers were taken for samples of one case");
    }
    if (layout.calls_column) {
      const double calls = times.read(row.cell(*layout.calls_column), collector_).value;
      if (layout.is_total) time.value /= calls;
      if (calls > 0 && layout.counts_model_calls) collector_.case_named(name).metrics[calls_metric] += calls;
    }
    collector_.add_time(name, time);
  }

  void note_unread_columns(const CsvLayout& layout) {
    if (layout.header == nullptr) return;
    const std::string_view time = layout.header->cell(layout.time_column);
    if (layout.is_total) {
      collector_.note(fmt::format("divided '{}' by '{}'", time, layout.header->cell(*layout.calls_column)));
    }
    std::vector<std::string> unread;
    for (std::size_t column = 0; column < layout.header->cells.size(); ++column) {
      if (!layout.reads(column) && !layout.header->cell(column).empty()) unread.push_back(layout.header->cells[column]);
    }
    if (unread.empty()) return;
    collector_.note(fmt::format("read the times in '{}', and not the columns '{}'", time, join(unread, "', '")));
  }

  char separator_;
  Collector& collector_;
  /// Holds until another remark states a unit.
  std::string remarked_unit_;
  RowConditions conditions_;
  std::map<std::string, FirstUse> first_uses_;
  int headers_ = 0;
  // Of the present table.
  ColumnTitle title_{""};
  std::string quantity_;
  double sum_ = 0;
};

}  // namespace

bool read_plain_csv(const CsvTable& table, Collector& collector) {
  const std::vector<CsvLayout> layouts = find_layouts(table, collector);
  if (layouts.empty()) return false;
  PlainCsvReader reader(table, layouts.front(), collector);
  for (const CsvLayout& layout : layouts) reader.observe(layout);
  for (const CsvLayout& layout : layouts) reader.read(layout);
  return true;
}

}  // namespace stencilbench::inline results
