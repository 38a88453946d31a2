#include "driver/replay.hpp"

#include <algorithm>

#include "bundle/bundle_format.hpp"
#include "compare/text_diff.hpp"
#include "driver/bundle_changes.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"

namespace stencilbench {
namespace {

const CaseResult* counterpart(const Run& base, const std::string& name, const Aliases& aliases) {
  if (const CaseResult* same = find_case(base, name)) return same;
  const std::string current = aliases.current_name(name);
  const auto renamed = std::find_if(base.cases.begin(), base.cases.end(),
                                    [&](const CaseResult& old) { return aliases.current_name(old.name) == current; });
  return renamed == base.cases.end() ? nullptr : &*renamed;
}

/// Throws a UserError that says why there is none.
Bundle stored_bundle(const Store& store, const CaseResult& result) {
  const auto text = result.bundle_digest.empty() ? std::nullopt : store.bundle_text(result.bundle_digest);
  if (!text) fail("the baseline holds no bundle for this case");
  return bundle_from_json(*text, "the stored bundle");
}

void attach_replay(Case& entry, const CaseResult& old, const ReplaySource& source) {
  const RunInfo& base = source.base.info;
  const bool identical = base.compiler == source.info.compiler && base.runtime_digest == source.info.runtime_digest &&
                         old.bundle_digest == entry.result.bundle_digest;
  if (identical && (!source.always || entry.is_reference()))
    entry.result.replay = {base.uuid, Replay::Outcome::identical};
  if (entry.result.replay || entry.is_reference()) return;
  try {
    if (base.foreign && !source.trusted)
      fail("the baseline's code came from another database, and runs only with --trust-baseline");
    entry.replayed = Entrant{{stored_bundle(source.store, old)}};
    entry.result.replay = {base.uuid, Replay::Outcome::paired};
  } catch (const UserError& obstacle) {
    entry.result.replay = {base.uuid, Replay::Outcome::impossible, obstacle.what()};
  }
}

}  // namespace

void attach_replays(std::vector<Group>& groups, const ReplaySource& source) {
  const Aliases aliases = source.store.aliases();
  for (Group& group : groups) {
    for (Case& entry : group.cases) {
      const CaseResult* old = counterpart(source.base, entry.result.name, aliases);
      if (old != nullptr && (old->status == CaseStatus::timed || old->status == CaseStatus::untimed))
        attach_replay(entry, *old, source);
    }
  }
}

void skip_unchanged(Group& group) {
  const auto is_identical = [](const Case& entry) {
    return entry.result.replay && entry.result.replay->outcome == Replay::Outcome::identical;
  };
  const bool all_identical = std::all_of(group.cases.begin(), group.cases.end(), is_identical);
  for (Case& entry : group.cases) {
    if (!entry.is_pending() || !is_identical(entry) || (entry.is_reference() && !all_identical)) continue;
    entry.result.status = CaseStatus::untimed;
    entry.result.message = "the same code as in the baseline";
  }
}

Comparison compare_and_explain(const Run& base, const Run& candidate, const CompareOptions& options,
                               const Store& store) {
  Comparison comparison = compare_runs(base, candidate, options, store.aliases());
  for (CaseComparison& compared : comparison.cases) {
    const CaseResult* before = find_case(base, compared.base_name);
    const CaseResult* after = find_case(candidate, compared.name);
    if (before == nullptr || after == nullptr || before->bundle_digest.empty() || after->bundle_digest.empty())
      continue;
    if (before->bundle_digest == after->bundle_digest) continue;
    try {
      const Bundle old_bundle = stored_bundle(store, *before);
      const Bundle new_bundle = stored_bundle(store, *after);
      compared.bundle_changes = bundle_changes(old_bundle, new_bundle);
      compared.source_diff =
          unified_diff(old_bundle.files.at(old_bundle.source), new_bundle.files.at(new_bundle.source));
    } catch (const UserError& error) {
      compared.bundle_changes = {std::string("the bundles differ, but cannot be read: ") + error.what()};
    }
  }
  return comparison;
}

}  // namespace stencilbench
