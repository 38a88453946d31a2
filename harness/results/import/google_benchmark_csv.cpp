#include <algorithm>

#include "results/import/benchmark_rows.hpp"
#include "results/import/formats.hpp"
#include "results/import/time_column.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// The column's title as Google Benchmark spells it.
std::string column_key(std::string_view title) {
  std::string key = to_lower(title);
  std::replace(key.begin(), key.end(), ' ', '_');
  return key;
}

std::optional<std::size_t> find_column(const TableRow& header, std::string_view key) {
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    if (column_key(header.cells[column]) == key) return column;
  }
  return std::nullopt;
}

bool is_benchmark_header(const TableRow& row) {
  return find_column(row, "name") && find_column(row, "real_time") && find_column(row, "time_unit");
}

bool is_export_header(const TableRow& row) {
  return find_column(row, "machine_fingerprint") && find_column(row, "process");
}

/// A row of results has a number, or else says that it is an error, a skip or a case without a time.
bool is_result_cell(const std::string& cell) {
  const std::string word = to_lower(cell);
  return looks_like_time(cell) || word == "true" || word == "false" || find_named<CaseStatus>(word);
}

/// A spreadsheet's sums. A benchmark of that name would have a unit, or a word on why it has no time.
bool is_total_row(const TableRow& row) {
  const std::string name = to_lower(row.cells.front());
  return (name == "total" || name == "sum") &&
         std::all_of(row.cells.begin() + 1, row.cells.end(),
                     [](const auto& cell) { return cell.empty() || looks_like_time(cell); });
}

/// The lines above the header: the date, "Run on (8 X 4400 MHz CPU s)", and a line such as "L2 Unified 256 KiB (x4)"
/// for each cache.
void read_preamble(std::span<const TableRow> preamble, Collector& collector) {
  constexpr std::string_view run_on = "Run on (";
  std::vector<std::string> hardware;
  for (const TableRow& row : preamble) {
    const std::string& line = row.cells.front();
    if (line.starts_with("20") && line.find(':') != std::string::npos) collector.set_date(line);
    if (line.starts_with(run_on)) hardware = {split(line.substr(run_on.size()), ' ').front() + " CPUs"};
    const std::size_t copies = line.find(" (x");
    if (line.starts_with('L') && copies != std::string::npos) hardware.push_back(line.substr(0, copies));
  }
  collector.set_machine(join(hardware, ", "));
}

/// Appends the results among `lines`, and returns how many lines of text it left out.
std::int64_t append_csv_rows(std::vector<BenchmarkRow>& rows, const TableRow& header, std::span<const TableRow> lines,
                             char separator, Collector& collector) {
  const bool own_export = is_export_header(header);
  const TimeColumn times(lines, find_column(header, "real_time").value_or(0), separator);
  const int table = rows.empty() ? 0 : rows.back().table + 1;
  std::int64_t text_lines = 0;
  for (const TableRow& line : lines) {
    if (line.cells.size() == 1 || is_total_row(line) || std::ranges::none_of(line.cells, is_result_cell)) {
      ++text_lines;
      continue;
    }
    collector.move_to(line.place());
    refuse_wider_row(line, header, collector);
    BenchmarkRow& row = rows.emplace_back(BenchmarkRow{line.place(), {}, times.read(line, collector).value, table});
    for (std::size_t column = 0; column < line.cells.size(); ++column) {
      const std::string& cell = line.cells[column];
      // Our export puts an apostrophe before text that looks like a formula.
      row.fields[column_key(header.cells[column])] = cell.substr(own_export && cell.starts_with('\'') ? 1 : 0);
    }
  }
  return text_lines;
}

}  // namespace

bool read_google_benchmark_csv(const CsvTable& table, Collector& collector) {
  const auto first = std::ranges::find_if(table.rows, is_benchmark_header);
  if (first == table.rows.end()) return false;
  std::vector<BenchmarkRow> rows;
  std::int64_t text_lines = 0;
  for (auto header = first; header != table.rows.end();) {
    const auto next = std::find_if(header + 1, table.rows.end(), is_benchmark_header);
    text_lines += append_csv_rows(rows, *header, {header + 1, next}, table.separator, collector);
    header = next;
  }
  if (text_lines > 0) collector.note(fmt::format("left out {} of text among the results", counted(text_lines, "line")));
  if (is_export_header(*first) && !rows.empty()) {
    collect_exported_rows(rows, rows.front(), collector);
  } else {
    read_preamble({table.rows.begin(), first}, collector);
    collect_benchmark_rows(rows, {}, collector);
  }
  return true;
}

}  // namespace stencilbench::inline results
