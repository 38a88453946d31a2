#include "driver/jobs/benchmark_run.hpp"

#include <algorithm>

#include "driver/baselines/pinning.hpp"
#include "driver/baselines/replay.hpp"
#include "driver/build_info.hpp"
#include "driver/foreign/fitting.hpp"
#include "driver/foreign/foreign_cases.hpp"
#include "driver/gt4py/saved_programs.hpp"
#include "driver/jobs/step_in_order.hpp"
#include "driver/planning/machine_fit.hpp"
#include "driver/planning/partial_plan.hpp"
#include "driver/planning/precisions.hpp"
#include "driver/sources/sources.hpp"
#include "measure/inputs/case_file.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "results/time_step.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/output_folder.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

/// One path for each group, all empty if nothing is to be written.
std::vector<std::string> names_of_case_files(const std::string& target, const std::vector<Group>& groups) {
  if (target.empty() || (target.ends_with(".nc") && groups.size() == 1)) return {groups.size(), target};
  if (target.ends_with(".nc"))
    fail("--write-case {}: {} are selected, so name a folder, or select one", target,
         counted(std::ssize(groups), "call"));
  std::vector<std::string> paths;
  std::map<std::string, int> uses;
  for (const Group& group : groups) {
    const CaseConfig& config = *group.cases[0].result.config;
    std::string stem = fmt::format("{}.{}.{}", config.stencil, config.variant, config.grid);
    std::replace(stem.begin(), stem.end(), ':', '_');
    const int use = ++uses[stem];
    paths.push_back(fs::path(target) / (stem + (use > 1 ? fmt::format(".{}", use) : "") + ".nc"));
  }
  return paths;
}

std::vector<std::string> case_paths(const std::string& target, const std::vector<Group>& groups) {
  std::vector<std::string> paths = names_of_case_files(target, groups);
  for (const std::string& path : paths) {
    if (!path.empty()) require_replaceable(path, written_case_mark, "case file");
  }
  return paths;
}

void mark_empty_domains(Group& group) {
  if (!group.is_empty()) return;
  const auto bound = [&](const char* name) { return group.scalars.at(name); };
  for (Case& entry : group.cases) {
    entry.result.status = CaseStatus::empty;
    entry.result.message =
        fmt::format("the domain is empty: elements [{}, {}), levels [{}, {})", bound(builtin::horizontal_start),
                    bound(builtin::horizontal_end), bound(builtin::vertical_start), bound(builtin::vertical_end));
  }
}

void mark_compiled(Group& group) {
  for (Case& entry : group.cases) {
    if (entry.is_pending()) leave_untimed(entry.result, Untimed::compiled_only);
  }
}

/// A GT4Py program's bad call must not cost the other programs their results.
bool fails_alone(const Group& group, const std::vector<Group>& all) { return group.gt4py && all.size() > 1; }

std::vector<CaseResult> results_of(std::span<const Group> groups) { return mapped(cases_in(groups), &Case::result); }

void require_sound_replay_options(const RunRequest& request) {
  if (request.matrix.compile_only && !request.write_case.empty())
    fail("--compile-only runs nothing, so there is no call for --write-case to write");
  if (request.changed_only && request.replay_always)
    fail("--changed-only skips identical code and --replay times it, so give only one of them");
  if (request.baseline.empty() && !request.auto_baseline && (request.changed_only || request.replay_always))
    fail("{} needs --baseline NAME", request.changed_only ? "--changed-only" : "--replay");
}

class BenchmarkRun {
 public:
  BenchmarkRun(RunRequest request, Progress& progress)
      : request_(std::move(request)), progress_(progress), measurer_(progress, request_.timeout_seconds) {
    info_ = {.origin = "stencilbench",
             .command_line = request_.command_line,
             .compiler = measurer_.compiler().version(),
             .harness_version = harness_version(),
             .runtime_digest = runtime_digest(),
             .machine = {host_cpu().fingerprint, host_cpu().description}};
    request_.timing.rule = request_.compare.applied_to(request_.timing.rule);
    require_valid(request_.timing.rule);
  }

  RunOutcome execute() {
    require_sound_replay_options(request_);
    open_database();
    plan_ = request_.plan            ? std::move(*request_.plan)
            : request_.suite.empty() ? plan_for_run(request_.matrix, progress_)
                                     : plan_suite(request_.suite, progress_);
    for (const std::string& warning : machine_fit_warnings(plan_.groups)) progress_.note(warning);
    fit_foreign_cases(plan_, measurer_, progress_);
    describe_setup();
    std::vector<std::string> paths = case_paths(request_.write_case, plan_.groups);
    if (!base_ && request_.auto_baseline && store_)
      load_baseline(find_auto_baseline(*store_, info_.machine, results_of(plan_.groups)));
    for (Group& group : plan_.groups) mark_empty_domains(group);
    if (base_) plan_replays();
    describe_run();
    keep_remaining_work(paths);
    measurer_.compile(plan_.groups);
    for (std::size_t i = 0; i < plan_.groups.size(); ++i) run_group(i, paths[i]);
    if (info_.id == 0) begin();
    time_recorded_step();
    store_->finish_run(info_.id);
    conclude();
    return std::move(outcome_);
  }

 private:
  /// A file that is not ours is refused before any work, but none is made until there is something to store.
  void open_database() {
    const fs::path& database = request_.database;
    if (!request_.baseline.empty()) store_ = Store::open_existing(database);
    if (!store_ && fs::exists(database)) store_ = Store::open_for_writing(database);
    require_writable(database);
    load_baseline(request_.baseline);
  }

  void describe_setup() {
    info_.compiler = measurer_.settle_toolchains(plan_.groups);
    if (!plan_.device) return;
    const DeviceInfo& device = *plan_.device;
    info_.compiler += "; driver " + device.driver_version;
    Machine& machine = info_.machine;
    machine = {Hasher()
                   .add(machine.fingerprint)
                   .add(device.name)
                   .add(device.chiplets)
                   .digest()
                   .hex(machine.fingerprint.size()),
               machine.description + ", " + device.name};
  }

  void load_baseline(const std::string& name) {
    outcome_.baseline = name;
    if (!name.empty()) base_ = store_->load_run(store_->resolve(name));
  }

  void plan_replays() {
    for (Group& group : plan_.groups) name_builds_after(*base_, group);
    origins_ = attach_replays(
        plan_.groups, {*store_, *base_, info_, request_.replay_always, request_.trust_baseline, request_.changed_only});
    // Cases that fall back on stored times share the risk of a false alarm with the replayed ones.
    int tested = 0;
    for (const Case* entry : cases_in(plan_.groups)) {
      const std::optional<Replay>& replay = entry->result.replay;
      if (replay && replay->outcome == Replay::Outcome::impossible) progress_.note("no replay: " + replay->note);
      tested += replay && replay->outcome != Replay::Outcome::identical && !entry->is_reference() ? 1 : 0;
    }
    request_.timing.rule.family_size = std::max(tested, 1);
  }

  void describe_run() {
    const Revision revision = request_.revision ? *request_.revision
                              : is_saved_programs(request_.matrix.gt4py)
                                  ? revision_of_saved_programs(request_.matrix.gt4py)
                                  : revision_of(plan_.groups);
    info_.commit = revision.commit;
    info_.dirty = revision.dirty;
    info_.selection = plan_.patterns;
    const TimingOptions& timing = request_.timing;
    info_.settings = {{"processes", std::to_string(timing.processes)},
                      {"rounds", timing.rounds == 0 ? "auto" : std::to_string(timing.rounds)},
                      {"seed", std::to_string(timing.seed)},
                      {"budget_seconds", fmt::format("{}", timing.budget_seconds)},
                      {"threshold", fmt::format("{}", timing.rule.threshold)},
                      {"alpha", fmt::format("{}", timing.rule.alpha)},
                      {"family_size", std::to_string(timing.rule.family_size)}};
    info_.settings.insert(request_.settings.begin(), request_.settings.end());
    if (request_.shard) info_.settings[run_setting::shard] = shard_text(*request_.shard);
    info_.settings.emplace(run_setting::plan, plan_digest(plan_.groups, info_));
    if (request_.matrix.step)
      info_.settings[run_setting::step] = request_.matrix.selectors.empty() ? whole_step : selected_step;
    if (request_.matrix.ablate) info_.settings[run_setting::ablation] = "true";
    for (std::string& line : plan_.left_out) std::ranges::replace(line, '\n', ' ');
    if (!plan_.left_out.empty()) info_.settings[run_setting::left_out] = join(plan_.left_out, "\n");
  }

  void keep_remaining_work(std::vector<std::string>& case_files) {
    if (request_.shard) {
      keep_shard(plan_.groups, *request_.shard);
      keep_shard(case_files, *request_.shard);
      if (plan_.groups.empty()) progress_.note("the matrix has fewer calls than shards, so this shard is empty");
    }
    if (!request_.resume || !store_) return;
    if (const auto earlier = resume_run(*store_, info_, request_.resume_even_finished, plan_.groups, progress_)) {
      info_.id = earlier->id;
      request_.timing.seed = parse_integer(setting_of(*earlier, "seed")).value_or(0);
    }
  }

  void begin() {
    if (!store_) store_ = Store::open_for_writing(request_.database);
    info_.id = store_->begin_run(info_, results_of(plan_.groups));
  }

  void validate(Group& group, const std::string& write_case) {
    try {
      validate_with_replays(measurer_, group, origins_, write_case);
    } catch (const UserError& error) {
      if (info_.id == 0 && !fails_alone(group, plan_.groups)) throw;
      outcome_.refused_input |= !group.gt4py;
      group.fail_with(error.what());
    }
  }

  void run_group(std::size_t index, const std::string& write_case) {
    Group& group = plan_.groups[index];
    const auto has_work = [&] { return std::ranges::any_of(group.cases, &Case::is_pending); };
    if (has_work() && !group.compile_only)
      progress_.step(fmt::format("[{}/{}] {}", index + 1, plan_.groups.size(), group.label));
    if (!group.compile_only) validate(group, write_case);
    if (info_.id == 0) begin();
    if (group.compile_only) {
      mark_compiled(group);
    } else if (group.workload.backend == Backend::emulated) {
      measurer_.model(group);
    } else if (has_work()) {
      attach_double_twins(group, plan_.groups);
      store_->add_bandwidth(info_.id, measurer_.time(group, request_.timing, true));
    }
    const BundleTexts bundles = texts_for_replay(group);
    store_->save_cases(info_.id, results_of({&group, 1}), bundles);
  }

  void time_recorded_step() {
    const Matrix& matrix = request_.matrix;
    if (setting_of(info_, run_setting::step) != whole_step || matrix[axis::recording].empty() || request_.shard) return;
    store_->save_cases(
        info_.id, time_steps_in_order(plan_.groups, base_ ? &*base_ : nullptr, measurer_, request_.timing, progress_));
  }

  void conclude() {
    outcome_.run = store_->load_run(info_.id);
    if (plan_.groups.empty()) return;
    if (base_) {
      outcome_.comparison = compare_and_explain(*base_, outcome_.run, request_.compare, *store_);
    } else if (request_.auto_baseline && !request_.shard) {
      outcome_.baseline = save_auto_baseline(*store_, outcome_.run);
    }
  }

  RunRequest request_;
  Progress& progress_;
  GroupMeasurer measurer_;
  RunInfo info_;
  std::optional<Store> store_;
  std::optional<Run> base_;
  Plan plan_;
  ReplayOrigins origins_;
  RunOutcome outcome_;
};

}  // namespace

RunOutcome run_benchmarks(RunRequest request, Progress& progress) {
  return BenchmarkRun(std::move(request), progress).execute();
}

std::vector<Group> validate_matrix(const Matrix& matrix, const std::string& write_case, double timeout_seconds,
                                   Progress& progress) {
  const GroupMeasurer measurer(progress, timeout_seconds);
  Plan plan = make_plan(matrix, {.home = data_folder()}, progress);
  std::vector<Group>& groups = plan.groups;
  const std::vector<std::string> paths = case_paths(write_case, groups);
  fit_foreign_cases(plan, measurer, progress);
  measurer.compile(groups);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Group& group = groups[i];
    progress.step(fmt::format("[{}/{}] {}", i + 1, groups.size(), group.label));
    try {
      measurer.validate(group, false, paths[i]);
    } catch (const UserError& error) {
      if (!fails_alone(group, groups)) throw;
      group.fail_with(error.what());
    }
    for (Case& entry : group.cases) {
      if (entry.is_pending()) entry.result.status = group.is_empty() ? CaseStatus::empty : CaseStatus::untimed;
    }
  }
  return std::move(groups);
}

}  // namespace stencilbench::inline driver
