#include "driver/jobs/bisect.hpp"

#include <algorithm>

#include "compare/paired.hpp"
#include "driver/baselines/replay.hpp"
#include "driver/build_info.hpp"
#include "driver/git.hpp"
#include "driver/jobs/revision_plan.hpp"
#include "report/comparison/comparison_wording.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

/// A skipped commit can hide the answer, so an open verdict gets one more try with this many times the budget.
constexpr double second_try_budget = 3;

fs::path repository_of(const BisectRequest& request) {
  std::vector<fs::path> folders = {fs::current_path(), data_folder()};
  if (!request.matrix.gt4py.empty()) folders = {request.matrix.gt4py};
  if (const auto path = request.matrix.selectors.empty() ? std::nullopt : path_in(request.matrix.selectors[0])) {
    fs::path folder = fs::absolute(*path);
    while (!fs::is_directory(folder)) folder = folder.parent_path();
    folders.insert(folders.begin(), folder);
  }
  if (!request.repository.empty()) folders = {request.repository};
  for (const fs::path& folder : folders) {
    if (const auto repository = find_repository(folder)) return fs::canonical(*repository);
  }
  fail("{}: not in a git repository, or git is not installed", folders[0].string());
}

class Bisection {
 public:
  Bisection(const BisectRequest& request, Progress& progress)
      : request_(request),
        progress_(progress),
        repository_(repository_of(request)),
        good_(commit_named(repository_, request.good)),
        bad_(commit_named(repository_, request.bad)),
        measurer_(progress, request.timeout_seconds),
        tree_(repository_, good_, fs::canonical(scratch_.path()) / "tree", progress) {}

  std::vector<std::string> run() {
    if (!run_git(repository_, {"merge-base", "--is-ancestor", good_, bad_}).succeeded())
      fail("{} is not an ancestor of {}; give the earlier, fast commit first", request_.good, request_.bad);
    at_end(request_.good, good_, [&] { remember_good_code(); });
    Finding worst;
    at_end(request_.bad, bad_, [&] { worst = measure_with_retry(); });
    if (worst.regressed.empty()) {
      fail("{} is not {}slower than {}, so there is nothing to bisect: {}", request_.bad, worst.open ? "provably " : "",
           request_.good, worst.summary);
    }
    report("bad", worst.summary);
    // Other cases would only add chances of a wrong turn.
    std::erase_if(good_code_, [&](const auto& entry) { return !worst.regressed.contains(entry.first); });

    ProcessResult step = run_git(tree_.path(), {"bisect", "start", "--no-checkout", bad_, good_});
    // Git's messages change between versions, so its references say when it is done.
    while (has_untried_suspect()) {
      if (!step.succeeded()) fail("git bisect stopped: {}", trim(step.output));
      const std::string commit = git({"rev-parse", "BISECT_HEAD"});
      step = run_git(tree_.path(), {"bisect", judge_commit(commit), commit});
    }
    return suspects("--format=%H %s");
  }

 private:
  struct Finding {
    std::set<std::string> regressed;
    bool open = false;
    /// Of the slowest case.
    std::string summary = "the code is the same";
  };

  std::string git(const std::vector<std::string>& arguments) const { return git_output(tree_.path(), arguments); }

  /// The commits that may still be the first bad one, newest first.
  std::vector<std::string> suspects(const std::string& format) const {
    return split(git({"log", format, "refs/bisect/bad", "--not", "--glob=refs/bisect/good-*", "--"}), '\n');
  }

  bool has_untried_suspect() const {
    const std::vector<std::string> commits = suspects("--format=%H");
    return std::any_of(commits.begin() + 1, commits.end(),
                       [&](const auto& commit) { return !tried_.contains(commit); });
  }

  /// Neither end can be skipped.
  void at_end(const std::string& name, const std::string& commit, const std::function<void()>& work) {
    try {
      tree_.move_to(commit, progress_);
      work();
    } catch (const UserError& error) {
      fail("cannot measure {}: {}", name, tree_.without_own_path(error.what()));
    }
  }

  void remember_good_code() {
    const std::vector<Group> groups = plan();
    for (const std::string& fault : faults_of(groups))
      progress_.note(fmt::format("left out, since at {}: {}", request_.good, tree_.without_own_path(fault)));
    for (const Group& group : groups) {
      for (const Case& entry : group.cases) {
        if (group.is_broken || group.is_empty()) continue;
        good_code_[entry.result.name] = entry.implementation;
        origins_[entry.result.name] = {group.workload.stencil, group.workload.variant.name};
      }
    }
    if (good_code_.empty()) fail("every domain is empty");
  }

  void report(const std::string& verdict, const std::string& why) const {
    progress_.clear();
    request_.report(fmt::format("{:4}  {}: {}", verdict, git({"log", "-1", "--format=%h %s"}), why));
  }

  std::vector<Group> plan() const {
    return plan_revision(tree_, request_.matrix.fused_by_default(), request_.build_command, progress_);
  }

  /// The cases whose code differs from the good commit's, each paired with that.
  std::vector<Group> changed_cases(std::vector<Group> groups) const {
    std::size_t found = 0;
    for (Group& group : groups) {
      for (Case& entry : group.cases) {
        const auto good = good_code_.find(entry.result.name);
        if (good == good_code_.end() || group.is_broken || group.is_empty()) continue;
        ++found;
        if (code_digest(good->second.executable.bundle) == code_digest(entry.bundle())) continue;
        entry.replayed = good->second;
        entry.result.replay = Replay{.outcome = Replay::Outcome::paired};
      }
      std::erase_if(group.cases, [](const Case& entry) { return !entry.replayed; });
    }
    if (found == 0) fail("it has none of the good commit's cases");
    std::erase_if(groups, [](const Group& group) { return group.cases.empty(); });
    return groups;
  }

  Finding measure(std::vector<Group> groups, TimingOptions timing) {
    timing.seed += ++measurements_;
    timing.rule.family_size = static_cast<int>(good_code_.size());
    Finding finding;
    double slowest = 0;
    for (Group& group : groups) {
      measurer_.time(group, timing);
      for (const Case& entry : group.cases) {
        if (!entry.replayed)
          fail("{}: {}", entry.result.name, entry.result.replay ? entry.result.replay->note : entry.result.message);
        const Judgement judgement =
            judge_paired(process_log_ratios(entry.result.samples, entry.result.replay->base_samples), timing.rule);
        if (judgement.verdict == Verdict::regressed) finding.regressed.insert(entry.result.name);
        finding.open |= judgement.verdict == Verdict::inconclusive;
        if (judgement.change.ratio < slowest) continue;
        slowest = judgement.change.ratio;
        finding.summary =
            fmt::format("{} {}, {}", entry.result.name, format_change(slowest), name_of(judgement.verdict));
      }
    }
    return finding;
  }

  /// Throws a UserError if a stencil that the search follows is broken here, and no other one shows the commit as bad.
  Finding measure_with_retry() {
    std::vector<Group> groups = plan();
    const auto is_lost = [&](const Group& group) {
      if (!group.is_broken) return false;
      const std::string prefix = group.cases[0].result.config->stencil + ".";
      return std::ranges::any_of(good_code_, [&](const auto& code) { return code.first.starts_with(prefix); });
    };
    const auto lost = std::ranges::find_if(groups, is_lost);
    const std::string fault = lost == groups.end() ? "" : lost->cases[0].result.message;
    Finding finding;
    try {
      finding = measure_changes(changed_cases(std::move(groups)));
    } catch (const UserError&) {
      if (fault.empty()) throw;
    }
    if (finding.regressed.empty() && !fault.empty()) fail("{}", fault);
    return finding;
  }

  Finding measure_changes(std::vector<Group> groups) {
    if (!groups.empty()) progress_.step("timing " + git({"log", "-1", "--format=%h %s"}));
    measurer_.compile(groups);
    for (Group& group : groups) validate_with_replays(measurer_, group, origins_);
    TimingOptions timing = request_.timing;
    Finding finding = measure(groups, timing);
    timing.budget_seconds *= second_try_budget;
    return finding.regressed.empty() && finding.open ? measure(groups, timing) : finding;
  }

  std::string judge_commit(const std::string& commit) {
    tried_.insert(commit);
    Finding finding;
    try {
      tree_.move_to(commit, progress_);
      finding = measure_with_retry();
    } catch (const UserError& error) {
      finding = {.open = true, .summary = split(tree_.without_own_path(error.what()), '\n')[0]};
    }
    std::string verdict = !finding.regressed.empty() ? "bad" : finding.open ? "skip" : "good";
    report(verdict, finding.summary);
    return verdict;
  }

  const BisectRequest& request_;
  Progress& progress_;
  fs::path repository_;
  std::string good_;
  std::string bad_;
  GroupMeasurer measurer_;
  InterruptGuard guard_;
  ScratchFolder scratch_;
  Checkout tree_;
  std::map<std::string, Implementation> good_code_;
  ReplayOrigins origins_;
  std::set<std::string> tried_;
  std::uint64_t measurements_ = 0;
};

}  // namespace

std::vector<std::string> bisect(const BisectRequest& request, Progress& progress) {
  require_valid(request.timing.rule);
  return Bisection(request, progress).run();
}

}  // namespace stencilbench::inline driver
