
#include <fmt/core.h>

#include <map>
#include <set>

#include "compare/stored.hpp"
#include "report/case_wording.hpp"
#include "report/comparison/comparison_wording.hpp"
#include "report/counterparts.hpp"
#include "report/run/run_parts.hpp"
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

class TimeTable {
 public:
  TimeTable(const Run& run, const std::optional<Comparison>& comparison)
      : run_(run), rows_(variant_rows(run, belongs_among_times)) {
    if (!comparison) return;
    for (const CaseComparison& compared : comparison->cases) {
      if (!compared.is_reference) compared_[compared.name] = &compared;
    }
  }

  std::string render() const {
    const std::vector<TextTable::Column> all = columns();
    return variant_tables(rows_, all, [&](const VariantRow& row) {
      TitledCells titled = cells_of(row);
      return mapped(all, [&](const TextTable::Column& column) { return titled[column.title]; });
    });
  }

 private:
  std::vector<TextTable::Column> columns() const {
    std::set<std::pair<int, std::string>> kinds;
    std::set<std::string> gains;
    for (const VariantRow& row : rows_) {
      for (const CaseResult* result : row.cases)
        kinds.emplace(implementation_rank(*result->config), implementation_kind(*result->config));
      for (const Gain& gain : further_gains(run_, row.main())) gains.insert("over " + gain.over);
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

  TitledCells cells_of(const VariantRow& row) const {
    TitledCells cells = {{"change", change_cell(row)}};
    for (const CaseResult* result : row.cases) cells[implementation_kind(*result->config)] = time_cell(*result);
    const CaseResult& main = row.main();
    if (!has_usable_times(main)) return cells;
    const CaseResult* partner = speedup_partner(run_, main);
    if (const auto speedup = partner == nullptr ? std::nullopt : paired_speedup(*partner, main))
      cells[main.reference_name.empty() ? "over off" : "speedup"] =
          marked_ratio_text(speedup->value, has_drifted(*partner, main));
    for (const Gain& gain : further_gains(run_, main))
      cells["over " + gain.over] = marked_ratio_text(gain.speedup.value, gain.has_drifted);
    if (main.samples.size() > 1) cells["spread"] = fmt::format("{:.1f}%", 100 * relative_spread(main.samples));
    if (main.compulsory_bytes > 0)
      cells["GB/s"] =
          fmt::format("{:.1f}", static_cast<double>(main.compulsory_bytes) / typical_seconds(main.samples) / 1e9);
    cells["of bandwidth"] = share_text(measured_share(run_, main));
    return cells;
  }

  static std::string time_cell(const CaseResult& result) {
    if (has_usable_times(result)) return format_seconds(typical_seconds(result.samples));
    return result.status == CaseStatus::failed ? "FAILED" : name_of(result.status);
  }

  /// Of the main case, unless another has a worse verdict.
  std::string change_cell(const VariantRow& row) const {
    const auto verdict_of = [&](const CaseResult* result) {
      return compared_.contains(result->name) ? compared_.at(result->name)->verdict : Verdict::unchanged;
    };
    const CaseResult* worst = &row.main();
    for (const CaseResult* result : row.cases) {
      if (verdict_of(result) < verdict_of(worst)) worst = result;
    }
    if (!compared_.contains(worst->name)) return "";
    const CaseComparison& compared = *compared_.at(worst->name);
    const CaseCells cells = case_cells(compared);
    const std::string whose = worst == &row.main() ? "" : implementation_kind(*worst->config) + ": ";
    if (compared.method == Method::identical) return whose + cells.verdict + " (same code)";
    if (cells.change.empty()) return whose + cells.verdict;
    return fmt::format("{}{} {} ({})", whose, cells.change, cells.verdict, cells.method);
  }

  const Run& run_;
  std::vector<VariantRow> rows_;
  std::map<std::string, const CaseComparison*> compared_;
};

}  // namespace

std::string time_table(const Run& run, const std::optional<Comparison>& comparison) {
  std::string table = TimeTable(run, comparison).render();
  if (table.find(drift_mark) == std::string::npos) return table;
  return table +
         "(drift): the machine's speed changed, so the medians disagree with this ratio, which is paired by round.\n";
}

}  // namespace stencilbench::inline report
