#include <algorithm>
#include <cmath>
#include <map>

#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/import.hpp"
#include "results/stated_conditions.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// The unit that the user gave for the run's times, or "".
std::string given_unit_of(const Run& run) {
  for (const CaseResult& result : run.cases) {
    if (const auto unit = result.details.find(fact::given_unit); unit != result.details.end()) return unit->second;
  }
  return "";
}

/// An export's change of unit, or a spreadsheet, may have rounded the last digits.
bool agrees_but_for_rounding(double one, double other) { return std::abs(one - other) <= 1e-9 * std::abs(one); }

bool is_export_of_case(const CaseResult& exported, const CaseResult& stored) {
  const auto same_time = [](const Sample& one, const Sample& other) {
    return agrees_but_for_rounding(one.seconds, other.seconds);
  };
  const auto same_figure = [&](const auto& metric) {
    const std::string name = metric.first.substr(0, metric.first.find('/'));
    if (!contains(figure::all, name)) return true;
    return stored.metrics.contains(metric.first) &&
           agrees_but_for_rounding(metric.second, stored.metrics.at(metric.first));
  };
  return exported.status == stored.status && std::ranges::all_of(exported.metrics, same_figure) &&
         std::equal(exported.samples.begin(), exported.samples.end(), stored.samples.begin(), stored.samples.end(),
                    same_time);
}

bool is_export_of(const Run& exported, Run stored) {
  remove_sums(stored);
  std::map<std::string_view, const CaseResult*> by_name;
  for (const CaseResult& result : stored.cases) by_name[result.name] = &result;
  return exported.cases.size() == stored.cases.size() &&
         std::ranges::all_of(exported.cases, [&](const CaseResult& result) {
           return by_name.contains(result.name) && is_export_of_case(result, *by_name.at(result.name));
         });
}

/// The run that an export was made of, or another export of that. It goes by the results, since people edit exports.
std::optional<std::int64_t> find_exported_run(const Store& store, const Import& imported) {
  const RunInfo& info = imported.run.info;
  for (const RunListing& listing : store.list_runs()) {
    const RunInfo& known = listing.info;
    if (known.started_at != info.started_at || known.commit != info.commit || known.machine != info.machine) continue;
    // Without times, two runs can well have the same results.
    if (listing.timed == 0 && !imported.exported_uuid.empty() && known.uuid != imported.exported_uuid) continue;
    if (is_export_of(imported.run, store.load_run(known.id))) return known.id;
  }
  return std::nullopt;
}

void correct_import(Store& store, std::int64_t id, const Import& imported, bool replace) {
  Run stored = store.load_run(id);
  // Our own cases take no statements, and may have bundles that the export lacks.
  const auto is_ours = [](const CaseResult& result) { return result.config.has_value(); };
  if (std::ranges::any_of(stored.cases, is_ours)) return;
  remove_sums(stored);
  Run run = imported.run;
  keep_statements(stored, run);
  const std::string stored_unit = given_unit_of(stored);
  const std::string unit = given_unit_of(run);
  if (unit != stored_unit && !replace) {
    fail("{}: already imported as run {}, with --unit {}; pass --replace to change its times to {}",
         imported.file.string(), id, printable(stored_unit), unit);
  }
  const std::string statements = statements_in(stored);
  if (statements_in(run) != statements && !replace) {
    fail("{}: already imported as run {}, with {:.400}; pass --replace to change that", imported.file.string(), id,
         statements.empty() ? "no grid, levels, device or mapped name" : statements);
  }
  add_sums(run);
  if (replace) store.replace_cases(id, run.cases);
}

}  // namespace

AddedRun store_import(Store& store, const Import& imported, bool replace) {
  AddedRun added;
  if (const auto known = imported.is_export ? find_exported_run(store, imported) : std::nullopt) {
    added.id = *known;
  } else {
    Run run = imported.run;
    add_sums(run);
    added = store.add_run(run);
  }
  if (!added.is_new) correct_import(store, added.id, imported, replace);
  return added;
}

}  // namespace stencilbench::inline results
