#include "report/run/variant_table.hpp"

#include <algorithm>
#include <map>

#include "report/case_wording.hpp"
#include "results/case_facts.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string marked_name(const VariantRow& row) {
  const auto any_has = [&](const DetailKey& detail) {
    return std::ranges::any_of(row.cases, [&](const CaseResult* result) { return result->details.contains(detail); });
  };
  return row.name + (any_has(fact::disturbance) ? " (disturbed)" : "") +
         (any_has(fact::assumed) ? " (assumed inputs)" : "") + (any_has(fact::warning) ? " (see the warning)" : "");
}

/// The titles come again before they have scrolled off a screen.
std::string with_repeated_titles(const std::string& table) {
  constexpr std::size_t rows_under_titles = 40;
  const std::vector<std::string> lines = split(table.substr(0, table.size() - 1), '\n');
  std::string text;
  for (std::size_t i = 1; i < lines.size(); ++i)
    text += ((i - 1) % rows_under_titles == 0 ? lines[0] + "\n" : "") + lines[i] + "\n";
  return text;
}

}  // namespace

const CaseResult& VariantRow::main() const {
  for (const Fusion fusion : {Fusion::on, Fusion::greedy}) {
    for (const CaseResult* result : cases) {
      if (result->config->fusion == fusion) return *result;
    }
  }
  return *cases.front();
}

std::vector<VariantRow> variant_rows(const Run& run, const std::function<bool(const CaseResult&)>& wanted) {
  std::vector<VariantRow> rows;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  const auto add = [&](const CaseResult& result) {
    const std::pair key(setting_label(*result.config), variant_label(*result.config));
    const auto [place, is_new] = places.try_emplace(key, rows.size());
    if (is_new) rows.push_back({key.first, key.second});
    rows[place->second].cases.push_back(&result);
  };
  for (const CaseResult& result : run.cases) {
    if (wanted(result) && !result.is(ImplementationKind::reference)) add(result);
  }
  for (const CaseResult& result : run.cases) {
    if (!wanted(result) || !result.is(ImplementationKind::reference)) continue;
    bool is_placed = false;
    for (VariantRow& row : rows) {
      if (row.cases.front()->reference_name != result.name) continue;
      row.cases.push_back(&result);
      is_placed = true;
    }
    if (!is_placed) add(result);
  }
  for (VariantRow& row : rows) {
    std::ranges::stable_sort(row.cases, {},
                             [](const CaseResult* result) { return implementation_rank(*result->config); });
  }
  return rows;
}

std::string variant_tables(const std::vector<VariantRow>& rows, std::vector<TextTable::Column> columns,
                           const std::function<std::vector<std::string>(const VariantRow&)>& cells_of) {
  columns.push_back({"variant"});
  std::vector<std::pair<std::string, TextTable>> tables;
  for (const VariantRow& row : rows) {
    std::vector<std::string> cells = cells_of(row);
    cells.push_back(marked_name(row));
    find_or_add(tables, [](const auto& table) { return table.first; }, {row.setting, TextTable(columns)})
        .second.add_row(std::move(cells));
  }
  std::vector<std::string> sections;
  sections.reserve(tables.size());
  for (auto& [setting, table] : tables) {
    table.drop_empty_columns();
    sections.push_back("On " + printable(setting) + ":\n" + with_repeated_titles(table.render()));
  }
  return join(sections, "\n");
}

}  // namespace stencilbench::inline report
