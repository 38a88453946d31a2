#include "report/html/case_entry.hpp"

#include "compare/stored.hpp"
#include "report/comparison/comparison_wording.hpp"
#include "report/conditions.hpp"
#include "report/html/markup.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// Of a case that only the base has. See case_name().
std::string grid_in_name(const std::string& name) {
  const std::vector<std::string> parts = split(name, '/');
  return parts.size() > 4 && parts[4].starts_with('L') && parse_integer(parts[4].substr(1)) ? parts[3] : "";
}

}  // namespace

std::string CaseEntry::outcome() const {
  return compared != nullptr ? case_cells(*compared).verdict : name_of(result->status);
}

std::vector<CaseEntry> case_entries(const ReportContent& content) {
  std::vector<CaseEntry> entries;
  std::map<std::string, std::size_t> index;
  for (const CaseResult& result : content.run.cases) {
    const std::size_t number = entries.size();
    index[result.name] = number;
    const CaseResult* partner = speedup_partner(content.run, result);
    entries.push_back({.name = result.name,
                       .result = &result,
                       .history = content.histories.empty() ? nullptr : content.histories.at(number),
                       .speedup = partner == nullptr ? std::nullopt : paired_speedup(*partner, result),
                       .gains = further_gains(content.run, result),
                       .grid = case_conditions(content.run.info, result).grid});
    if (has_usable_times(result)) entries.back().seconds = typical_seconds(result.samples);
  }
  if (content.comparison) {
    for (const CaseComparison& compared : content.comparison->cases) {
      const auto [place, is_new] = index.try_emplace(compared.name, entries.size());
      if (is_new) entries.push_back({.name = compared.name, .grid = grid_in_name(compared.name)});
      entries[place->second].compared = &compared;
    }
  }
  for (CaseEntry& entry : entries) entry.id = "case=" + url_text(entry.name);
  return entries;
}

std::string evidence_of(const CaseResult& result) {
  if (result.status == CaseStatus::timed)
    return is_disturbed(result) ? "disturbed" : result.details.contains(fact::assumed) ? "assumed inputs" : "measured";
  if (case_metric(result, figure::modelled_bytes) || case_metric(result, figure::modelled_hit_rate)) return "modelled";
  return case_metric(result, figure::registers) ? "compiled" : "";
}

}  // namespace stencilbench::inline report
