#include "driver/jobs/nightly.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <string>

#include "driver/baselines/pinning.hpp"
#include "driver/baselines/replay.hpp"
#include "report/comparison/comparison_report.hpp"
#include "report/run/export.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/output_folder.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

/// Holds the uuid of a run that ended, but was interrupted before its folder was written.
constexpr const char* unreported_file = "unreported-run.txt";
constexpr const char* night_run_file = "run.json";

/// In a process of its own, so that a failure costs only that output.
bool write_with_subcommand(std::vector<std::string> arguments, const char* what, Progress& progress) {
  progress.step(fmt::format("writing the {}", what));
  arguments.insert(arguments.begin(), "/proc/self/exe");
  const ProcessResult result = run_process(arguments);
  if (!result.succeeded())
    progress.note(fmt::format("no {}: `{}` {}: {}", what, arguments[1], result.how_it_ended(), trim(result.output)));
  return result.succeeded();
}

void write_comparison(const OutputFolder& folder, const std::string& stem,
                      const std::optional<Comparison>& comparison) {
  if (!comparison) return;
  folder.write(stem + ".md", comparison_markdown(*comparison));
  folder.write(stem + ".json", comparison_json(*comparison));
  folder.write(stem + ".xml", comparison_junit(*comparison));
}

bool is_name_of_night(const std::string& name) {
  return fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-run[0-9]*", name.c_str(), 0) == 0 &&
         parse_integer(name.substr(std::string_view("YYYY-MM-DD-run").size()));
}

void point_link_at(const fs::path& link, const fs::path& target, Progress& progress) {
  std::error_code error;
  if (is_name_of_night(fs::read_symlink(link, error))) fs::remove(link, error);
  fs::create_directory_symlink(target, link, error);
  if (error) progress.note(fmt::format("{}: cannot make the link: {}", link.string(), error.message()));
}

bool is_night_folder(const fs::directory_entry& entry) {
  return is_name_of_night(entry.path().filename()) && !entry.is_symlink() && fs::exists(entry.path() / night_run_file);
}

/// Sets `night.folder` and `night.reported`.
void write_night(Night& night, const fs::path& root, const fs::path& database, Progress& progress) {
  const RunInfo& info = night.outcome.run.info;
  night.folder = root / fmt::format("{}-run{}", info.started_at.substr(0, info.started_at.find('T')), info.id);
  const OutputFolder folder(night.folder);
  folder.write(night_run_file, export_json(night.outcome.run));
  write_comparison(folder, "against-pinned", night.outcome.comparison);
  write_comparison(folder, "against-previous", night.against_previous);

  const std::string id = std::to_string(info.id);
  const std::string database_option = "--db=" + database.string();
  std::vector<std::string> report = {"report", id, database_option, "--out=" + night.folder.string()};
  if (night.outcome.comparison) report.push_back("--baseline=" + night.pinned_name);
  night.reported = write_with_subcommand(report, "HTML report", progress);
  write_with_subcommand({"plot", id, database_option, "--out=" + (night.folder / "plots").string()}, "plots", progress);

  point_link_at(root / "latest", night.folder.filename(), progress);
  OutputFolder(root).remove(unreported_file);
}

/// Removes the oldest folders that write_night() made, but not `tonight`, until `keep` are left. Returns how many went.
int prune_nights(const fs::path& root, int keep, const fs::path& tonight) {
  std::vector<std::string> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    if (is_night_folder(entry) && entry.path().filename() != tonight.filename())
      others.push_back(entry.path().filename());
  }
  // By date, then by run: of two numbers the shorter is the smaller.
  const auto age = [](const std::string& name) {
    return std::tuple(name.substr(0, name.rfind('-')), name.size(), name);
  };
  std::ranges::sort(others, {}, age);
  const int surplus = std::max(0, static_cast<int>(others.size()) + 1 - keep);
  return static_cast<int>(std::count_if(others.begin(), others.begin() + surplus, [&](const std::string& name) {
    OutputFolder(root / name / "plots").remove_all();
    return OutputFolder(root / name).remove_all();
  }));
}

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
  // It gets a folder such as 2026-01-31-run12 for each night, and the link `latest`.
  const fs::path root = request.out.empty() ? run.database.parent_path() / "nightly" / request.suite_name : request.out;
  OutputFolder(root).require_free(unreported_file);
  require_writable(run.database);
  const FileLock lock(fs::weakly_canonical(fs::absolute(run.database)).string() + ".lock",
                      "another nightly job is using this database");
  if (fs::exists(run.database) && Store::open_for_writing(run.database).find_baseline(night.pinned_name))
    run.baseline = night.pinned_name;
  run.settings[run_setting::nightly] = request.suite_name;
  run.resume = true;
  run.resume_even_finished = fs::exists(root / unreported_file) ? read_file(root / unreported_file, 1000) : "";

  // The night makes two comparisons, which share the risk of a false alarm.
  run.compare.alpha = run.compare.alpha.value_or(run.timing.rule.alpha) / 2;
  night.outcome = run_benchmarks(run, progress);
  const Run& tonight = night.outcome.run;
  OutputFolder(root).write(unreported_file, tonight.info.uuid);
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

  write_night(night, root, run.database, progress);
  night.pruned = prune_nights(root, request.keep, night.folder);
  return night;
}

}  // namespace stencilbench::inline driver
