#include <fmt/core.h>

#include <map>
#include <set>

#include "compare/stored.hpp"
#include "report/case_wording.hpp"
#include "report/comparison/comparison_wording.hpp"
#include "report/ratios.hpp"
#include "report/run/run_report.hpp"
#include "report/run/variant_table.hpp"
#include "results/gpu_figures.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// A row's cells, by the title of their column.
using TitledCells = std::map<std::string, std::string>;

bool belongs_among_times(const CaseResult& result) {
  return result.status != CaseStatus::untimed || !(figure::is_compiled(result) || figure::is_modelled(result));
}

std::vector<TextTable::Column> time_columns(const Run& run, const std::vector<VariantRow>& rows) {
  std::set<std::pair<int, std::string>> kinds;
  std::set<std::string> gains;
  for (const VariantRow& row : rows) {
    for (const CaseResult* result : row.cases)
      kinds.emplace(implementation_rank(*result->config), implementation_kind(*result->config));
    for (const Gain& gain : further_gains(run, row.main())) gains.insert("over " + gain.over);
  }
  std::vector<TextTable::Column> all;
  const auto add = [&](const std::string& title) { all.push_back({title, Align::right}); };
  for (const auto& [rank, kind] : kinds) add(kind);
  for (const char* title : {"speedup", "over off"}) add(title);
  for (const std::string& title : gains) add(title);
  for (const char* title : {"spread", "GB/s", "of bandwidth"}) add(title);
  all.push_back({"change"});
  return all;
}

std::string time_cell(const CaseResult& result) {
  if (has_usable_times(result)) return format_seconds(typical_seconds(result.samples));
  return result.status == CaseStatus::failed ? "FAILED" : name_of(result.status);
}

TitledCells time_cells(const Run& run, const VariantRow& row) {
  TitledCells cells;
  for (const CaseResult* result : row.cases) cells[implementation_kind(*result->config)] = time_cell(*result);
  const CaseResult& main = row.main();
  if (!has_usable_times(main)) return cells;
  if (const auto gain = main_gain(run, main))
    cells[main.reference_name.empty() ? "over off" : "speedup"] = gain->cell();
  for (const Gain& gain : further_gains(run, main)) cells["over " + gain.over] = gain.cell();
  if (main.samples.size() > 1) cells["spread"] = fmt::format("{:.1f}%", 100 * relative_spread(main.samples));
  if (main.compulsory_bytes > 0)
    cells["GB/s"] =
        fmt::format("{:.1f}", static_cast<double>(main.compulsory_bytes) / typical_seconds(main.samples) / 1e9);
  cells["of bandwidth"] = share_text(measured_share(run, main));
  return cells;
}

/// Of the main case, unless another has a worse verdict.
std::string change_cell(const VariantRow& row, const std::map<std::string, const CaseComparison*>& by_name) {
  const auto verdict_of = [&](const CaseResult* result) {
    return by_name.contains(result->name) ? by_name.at(result->name)->verdict : Verdict::unchanged;
  };
  const CaseResult* worst = &row.main();
  for (const CaseResult* result : row.cases) {
    if (verdict_of(result) < verdict_of(worst)) worst = result;
  }
  if (!by_name.contains(worst->name)) return "";
  const CaseComparison& compared = *by_name.at(worst->name);
  const CaseCells cells = case_cells(compared);
  const std::string whose = worst == &row.main() ? "" : implementation_kind(*worst->config) + ": ";
  if (compared.method == Method::identical) return whose + cells.verdict + " (same code)";
  if (cells.change.empty()) return whose + cells.verdict;
  return fmt::format("{}{} {} ({})", whose, cells.change, cells.verdict, cells.method);
}

}  // namespace

std::string time_table(const Run& run, const std::optional<Comparison>& comparison) {
  std::map<std::string, const CaseComparison*> by_name;
  if (comparison) {
    for (const CaseComparison& compared : comparison->cases) {
      if (!compared.is_reference) by_name[compared.name] = &compared;
    }
  }
  const std::vector<VariantRow> rows = variant_rows(run, belongs_among_times);
  const std::vector<TextTable::Column> columns = time_columns(run, rows);
  std::string table = variant_tables(rows, columns, [&](const VariantRow& row) {
    TitledCells cells = time_cells(run, row);
    cells["change"] = change_cell(row, by_name);
    return mapped(columns, [&](const TextTable::Column& column) { return cells[column.title]; });
  });
  if (table.find(drift_mark) == std::string::npos) return table;
  return table +
         "(drift): the machine's speed changed, so the medians disagree with this ratio, which is paired by round.\n";
}

}  // namespace stencilbench::inline report
