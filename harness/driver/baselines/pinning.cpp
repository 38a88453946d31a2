#include "driver/baselines/pinning.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "compare/comparison.hpp"
#include "compare/matching.hpp"
#include "report/comparison/comparison_wording.hpp"

namespace stencilbench::inline driver {
namespace {

std::string current_user() {
  const passwd* account = getpwuid(geteuid());
  return account != nullptr ? account->pw_name : std::to_string(geteuid());
}

std::optional<Comparison> against_baseline(const Store& store, const std::string& name, const Run& run) {
  const std::optional<std::int64_t> old = store.find_baseline(name);
  if (!old || *old == run.info.id) return std::nullopt;
  return compare_runs(store.load_run(*old), run, {}, store.aliases());
}

std::string name_for(const Machine& machine) { return "machine-" + machine.fingerprint; }

}  // namespace

Acceptance accept_run(Store& store, const std::string& name, const Run& run, const std::string& reason) {
  const std::optional<Comparison> comparison = against_baseline(store, name, run);
  Acceptance acceptance{.baseline = name,
                        .run_id = run.info.id,
                        .user = current_user(),
                        .reason = reason,
                        .verdict = comparison ? verdict_headline(*comparison) : ""};
  store.accept_baseline(acceptance);
  return acceptance;
}

int cases_lost_by_accepting(const Store& store, const std::string& name, const Run& run) {
  const std::optional<Comparison> comparison = against_baseline(store, name, run);
  if (!comparison) return 0;
  return comparison->not_selected + count_verdict(*comparison, Verdict::missing) +
         count_verdict(*comparison, Verdict::failed);
}

std::string find_auto_baseline(const Store& store, const Machine& machine, const std::vector<CaseResult>& planned) {
  const Run candidate{.cases = planned};
  std::string best;
  std::ptrdiff_t most_shared = 0;
  for (const Baseline& baseline : store.list_baselines()) {
    if (!baseline.name.starts_with(name_for(machine)) || baseline.run.info.foreign) continue;
    const Run base = store.load_run(baseline.run.info.id);
    const std::vector<CasePair> pairs = match_cases(base, candidate, store.aliases()).pairs;
    const std::ptrdiff_t shared = std::ranges::count_if(pairs, [](const CasePair& pair) {
      return pair.base != nullptr && pair.candidate != nullptr && !pair.is_reference() &&
             pair.base->status == CaseStatus::timed;
    });
    if (shared > most_shared) best = baseline.name;
    most_shared = std::max(most_shared, shared);
  }
  return best;
}

std::string save_auto_baseline(Store& store, const Run& run) {
  const auto any_is = [&](CaseStatus status) { return std::ranges::count(run.cases, status, &CaseResult::status) > 0; };
  if (any_is(CaseStatus::failed) || !any_is(CaseStatus::timed)) return "";
  std::string name = name_for(run.info.machine);
  for (int ordinal = 2; store.find_baseline(name); ++ordinal)
    name = name_for(run.info.machine) + "-" + std::to_string(ordinal);
  store.save_baseline(name, run.info.id);
  return name;
}

bool outgrows_baseline(const Comparison& comparison) {
  const auto is_newly_timed = [](const CaseComparison& result) {
    return result.verdict == Verdict::added && result.candidate_seconds && !result.is_reference;
  };
  return exit_status(comparison) == 0 && count_verdict(comparison, Verdict::inconclusive) == 0 &&
         std::ranges::any_of(comparison.cases, is_newly_timed);
}

}  // namespace stencilbench::inline driver
