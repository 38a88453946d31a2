#include "driver/jobs/nightly.hpp"

#include <algorithm>

#include "driver/baselines/acceptance.hpp"
#include "driver/baselines/replay.hpp"
#include "driver/jobs/night_folders.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

/// A night on which every case failed has nothing to compare with.
std::optional<std::int64_t> night_before(const Store& store, const RunInfo& tonight) {
  std::optional<std::int64_t> previous;
  for (const RunListing& run : store.list_runs()) {
    if (run.info.id < tonight.id && run.info.finished && run.failed < run.cases &&
        setting_of(run.info, run_setting::nightly) == setting_of(tonight, run_setting::nightly))
      previous = run.info.id;
  }
  return previous;
}

/// Runs the cases that differ from `previous` beside its code. It uses a scratch database, so that the history keeps
/// one run a night.
Run replay_beside(const Store& store, const Run& previous, RunRequest request, Progress& progress) {
  BundleTexts texts;
  for (const CaseResult& result : previous.cases) {
    for (const std::string& digest :
         {result.bundle_digest, case_detail(result, fact::stencil_digest), case_detail(result, fact::python_digest)}) {
      if (auto text = store.bundle_text(digest)) texts[digest] = std::move(*text);
    }
  }
  const InterruptGuard guard;
  const ScratchFolder scratch;
  request.database = scratch / "previous.db";
  request.baseline = std::to_string(Store::open_for_writing(request.database).add_run(previous, texts).id);
  request.changed_only = true;
  request.resume = false;
  return run_benchmarks(std::move(request), progress).run;
}

/// Tonight's replays were of the pinned baseline. Stored times would show only large changes since the previous night.
Comparison compare_nights(const Store& store, const Run& previous, Run tonight, const RunRequest& request,
                          Progress& progress) {
  Comparison stored = compare_and_explain(previous, tonight, request.compare, store);
  const auto needs_replay = [](const CaseComparison& one) { return one.method == Method::stored && !one.is_reference; };
  if (std::ranges::none_of(stored.cases, needs_replay)) return stored;

  progress.step("replaying the previous night's code where it differs");
  const Run replayed = replay_beside(store, previous, request, progress);
  for (CaseResult& result : tonight.cases) {
    const CaseResult* again = find_case(replayed, result.name);
    const bool has_replay = again != nullptr && again->replay && again->replay->outcome != Replay::Outcome::identical;
    if (has_replay && result.status == CaseStatus::timed && again->bundle_digest == result.bundle_digest)
      result = *again;
  }
  tonight.info.settings["family_size"] = setting_of(replayed.info, "family_size");
  return compare_and_explain(previous, tonight, request.compare, store);
}

}  // namespace

Night run_night(NightlyRequest request, Progress& progress) {
  RunRequest& run = request.run;
  Night night{.pinned_name = run.baseline.empty() ? "nightly-" + request.suite_name : run.baseline};
  check_baseline_name(night.pinned_name);
  const NightFolders folders(request.out.empty() ? run.database.parent_path() / "nightly" / request.suite_name
                                                 : request.out);
  require_writable(run.database);
  const FileLock lock(fs::weakly_canonical(fs::absolute(run.database)).string() + ".lock",
                      "another nightly job is using this database");
  if (fs::exists(run.database) && Store::open_for_writing(run.database).find_baseline(night.pinned_name))
    run.baseline = night.pinned_name;
  run.settings[run_setting::nightly] = request.suite_name;
  run.resume = true;
  run.resume_even_finished = folders.unreported_run();

  // The night makes two comparisons, which share the risk of a false alarm.
  run.compare.alpha = run.compare.alpha.value_or(run.timing.rule.alpha) / 2;
  night.outcome = run_benchmarks(run, progress);
  const Run& tonight = night.outcome.run;
  folders.mark_unreported(tonight.info);
  Store store = Store::open_existing(run.database);
  const std::optional<std::int64_t> previous = night_before(store, tonight.info);
  const std::optional<Comparison>& pinned = night.outcome.comparison;
  if (previous) {
    night.against_previous = pinned && pinned->base.id == *previous
                                 ? *pinned
                                 : compare_nights(store, store.load_run(*previous), tonight, run, progress);
  }
  // Only the very first night is pinned unasked. Any later one might hold a regression.
  const auto passed = [](const CaseResult& result) { return result.status != CaseStatus::failed; };
  night.pinned_now = !pinned && !previous && std::ranges::any_of(tonight.cases, passed);
  if (night.pinned_now) accept_run(store, night.pinned_name, tonight, "the first night of the suite");

  folders.write(night, run.database, progress);
  night.pruned = folders.prune(request.keep, night.folder);
  return night;
}

}  // namespace stencilbench::inline driver
