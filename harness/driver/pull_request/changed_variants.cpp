// Runs what differs between two revisions. The base gets no run of its own, since the head's replays its code.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <type_traits>

#include "driver/foreign/fitting.hpp"
#include "driver/foreign/foreign_cases.hpp"
#include "driver/foreign/source.hpp"
#include "driver/planning/plan.hpp"
#include "driver/pull_request/own_packages.hpp"
#include "driver/pull_request/work_list.hpp"
#include "report/run/run_report.hpp"
#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/store.hpp"
#include "results/summary.hpp"
#include "results/time_step.hpp"
#include "support/files.hpp"

namespace stencilbench::inline driver {
namespace {

using CodeDigests = std::set<std::string>;

bool is_fitting_build(const Case& entry) { return entry.fits_one_call && entry.is_pending(); }

/// By call.
std::map<std::string, CodeDigests> builds_of_calls(const Plan& plan) {
  std::map<std::string, CodeDigests> builds;
  for (const Group& group : plan.groups) {
    for (const Case& entry : group.cases) {
      if (is_fitting_build(entry)) builds[group.label].insert(entry.result.bundle_digest);
    }
  }
  return builds;
}

/// Returns the names of the cases to leave out.
std::set<std::string> choose_among(std::vector<Case*> rivals, const CodeDigests& of_other_side, const std::string& call,
                                   std::vector<std::string>& left_out) {
  const auto rank = [&](const Case* entry) {
    return std::pair(of_other_side.contains(entry->result.bundle_digest), entry->result.bundle_digest);
  };
  std::ranges::sort(rivals, {}, rank);
  std::set<std::string> names;
  for (std::size_t i = 1; i < rivals.size(); ++i) {
    const std::string chosen = rivals[0]->foreign->path.string();
    const std::string path = rivals[i]->foreign->path.string();
    if (rank(rivals[i]).first || rank(rivals[i]) == rank(rivals[0])) {
      names.insert(rivals[i]->result.name);
      left_out.push_back(fmt::format("{}: {} fits too, but is {}", call, path,
                                     rank(rivals[i]).first ? "the same at both revisions" : "the same as " + chosen));
    } else {
      rivals[i]->fail_with(fmt::format(
          "{} and {} both fit this call, and only one can be compared; give each a folder and a --foreign NAME=DIR",
          chosen, path));
    }
  }
  return names;
}

void choose_in(Plan& plan, std::map<std::string, CodeDigests> of_other_side) {
  for (Group& group : plan.groups) {
    std::map<std::filesystem::path, std::vector<Case*>> by_folder;
    for (Case& entry : group.cases) {
      if (is_fitting_build(entry)) by_folder[entry.foreign->given].push_back(&entry);
    }
    std::set<std::string> names;
    for (const auto& entry : by_folder)
      names.merge(choose_among(entry.second, of_other_side[group.label], group.label, plan.left_out));
    if (names.empty()) continue;
    std::erase_if(group.cases, [&](const Case& entry) { return names.contains(entry.result.name); });
    name_foreign_cases(group);
  }
}

/// A cache may hold several builds that fit one call, and neither their names nor their dates say which to compare.
/// Once each build has been tried: leaves one from each folder in each call. One that both sides have gives way to one
/// that differs. If several are left even so, they fail.
void choose_builds(Plan& base, Plan& head) {
  auto of_base = builds_of_calls(base);
  choose_in(base, builds_of_calls(head));
  choose_in(head, std::move(of_base));
}

/// What tells whether two groups would run the same thing.
std::vector<std::string> fingerprint_of(const Group& group) {
  std::vector<std::string> parts;
  for (const Case& entry : group.cases) {
    const CaseResult& result = entry.result;
    parts.insert(parts.end(), {result.name, result.bundle_digest, case_detail(result, fact::inputs)});
  }
  return parts;
}

void set_group_aside(Group& group, const std::string& message) {
  for (Case& entry : group.cases) {
    if (entry.is_pending()) set_aside(entry.result, message);
  }
}

/// With `keeps_step`, the calls of a time step stay, since their times weigh the others.
void set_aside_same_code(Plan& base, Plan& head, const std::vector<ComparedSum>& sums, bool keeps_step) {
  std::map<std::vector<std::string>, Group*> old_groups;
  for (Group& group : base.groups) old_groups[fingerprint_of(group)] = &group;
  for (Group& group : head.groups) {
    const auto old = old_groups.find(fingerprint_of(group));
    if (old == old_groups.end() || is_term_of(sums, &ComparedSum::head, group)) continue;
    if (keeps_step && group.gives_times() && !group.cases.empty() &&
        is_in_either_step(old->second->cases[0], group.cases[0]))
      continue;
    set_group_aside(*old->second, same_source_message);
    for (Case& entry : group.cases) {
      if (entry.is_pending()) set_aside_as_same(entry.result);
    }
  }
}

/// Only a reference or a case file can show that the base's stencil was wrong. Such code must not be timed.
bool has_outside_oracle(const Group& group) { return group.oracle || !group.workload.case_file.empty(); }

void say_what_became_of(const std::vector<VariantChange>& gone, Plan& base) {
  for (Case* entry : cases_in(base.groups)) {
    for (const VariantChange& change : gone) {
      if (!is_case_of(*change.base, entry->result)) continue;
      if (!change.removal.empty()) {
        entry->result.details[fact::removed] = change.removal;
      } else if (!change.base->remaining_use.empty()) {
        entry->result.details[fact::missed] = change.base->remaining_use + " still refers to it";
      }
    }
  }
}

class ChangedVariants {
 public:
  explicit ChangedVariants(PullRequestJob& job) : job_(job) {}

  void run() {
    WorkList work;
    list_work(job_, work, progress_);
    Plan base = on_side(job_.base, [&] { return plan_of(std::move(work.base)); });
    Plan head = on_side(job_.head, [&] { return plan_of(std::move(work.head)); });
    if (job_.builds_may_differ || !job_.head.packages.empty())
      keep_builds_that_differ(base, head, work.sums, job_.request.run.matrix.step);
    set_aside_same_code(base, head, work.sums, job_.request.run.matrix.step);
    // Only a trial pairs the builds of two caches, and it may show that more calls have the same code.
    on_side(job_.base, [&] { fit_foreign_cases(base, measurer_, progress_); });
    on_side(job_.head, [&] { fit_foreign_cases(head, measurer_, progress_); });
    choose_builds(base, head);
    set_aside_same_code(base, head, work.sums, job_.request.run.matrix.step);
    say_what_became_of(work.gone, base);
    join_sums(work.sums, base, head, work.renames, [this](Group& group) { validate_alone(group); });

    const Run base_run = on_side(job_.base, [&] { return store_base(base); });
    Store store = Store::open_existing(job_.folder.database());
    store.save_baseline(pull_request_baseline, base_run.info.id);
    for (const auto& [old_name, new_name] : work.renames) store.add_alias(old_name, new_name);

    const RunOutcome outcome = on_side(job_.head, [&] { return run_head(std::move(head), base_run.info); });
    on_side(job_.base, [&] { time_base_where_replay_failed(std::move(base), outcome.run, base_run.info.id, store); });
    write_file(job_.folder / job_.base.table_file(),
               job_.without_checkouts(run_text(store.load_run(base_run.info.id), {})));
    write_file(job_.folder / job_.head.table_file(), job_.without_checkouts(run_text(outcome.run, outcome.comparison)));
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> on_side(const JobSide& side, Work work) {
    side_ = &side;
    job_.folder.append(side.log_file(), "commit " + side.checkout.commit());
    try {
      return work();
    } catch (const UserError& error) {
      const std::string message = "error: " + job_.without_checkouts(error.what());
      job_.folder.append(side.log_file(), message);
      job_.folder.give_up(fmt::format("the {} could not be run", side.name), message, side.log_file());
    }
  }

  Plan plan_of(std::vector<SideWork> work) {
    Plan plan = plan_side(std::move(work), progress_);
    plan.left_out.insert(plan.left_out.end(), side_->left_out.begin(), side_->left_out.end());
    for (const Case* entry : cases_in(plan.groups)) {
      if (entry->foreign && side_->unclaimed_builds.contains(entry->foreign->stencil))
        fail("{}", side_->unclaimed_builds.at(entry->foreign->stencil));
    }
    return plan;
  }

  void forget_checkouts(Plan& plan) const {
    for (std::string& line : plan.left_out) line = job_.without_checkouts(line);
    for (Case* entry : cases_in(plan.groups)) {
      entry->result.message = job_.without_checkouts(entry->result.message);
      for (auto& detail : entry->result.details) detail.second = job_.without_checkouts(detail.second);
    }
  }

  RunRequest request_for(Plan plan) const {
    RunRequest request = job_.request.run;
    request.database = job_.folder.database();
    forget_checkouts(plan);
    request.plan = std::move(plan);
    request.revision = Revision{side_->checkout.commit()};
    return request;
  }

  void validate_alone(Group& group) {
    try {
      progress_.step("validating " + group.label);
      measurer_.compile({&group, 1});
      measurer_.validate(group, false);
    } catch (const UserError& error) {
      group.fail_with(error.what());
    }
  }

  Run store_base(Plan plan) {
    for (Group& group : plan.groups) {
      if (!group.gives_times()) continue;
      if (has_outside_oracle(group) && group.cases[0].is_pending()) validate_alone(group);
      set_group_aside(group, "timed in the head's run");
    }
    return run_benchmarks(request_for(std::move(plan)), progress_).run;
  }

  RunOutcome run_head(Plan plan, const RunInfo& base) {
    for (Case* entry : cases_in(plan.groups)) {
      if (entry->result.replay) entry->result.replay->base_run_uuid = base.uuid;
    }
    RunRequest request = request_for(std::move(plan));
    request.baseline = pull_request_baseline;
    request.settings[run_setting::pull_request] = base.commit;
    return run_benchmarks(std::move(request), progress_);
  }

  /// Where the base's code does not fit the head's call, only stored times can give a verdict. A call that
  /// has gone from a time step needs a time too.
  void time_base_where_replay_failed(Plan plan, const Run& head, std::int64_t base_id, Store& store) {
    const Aliases aliases = store.aliases();
    const auto lacks_replay = [&](const Case& entry) {
      const CaseResult* result = find_case(head, aliases.current_name(entry.result.name));
      if (result == nullptr) return job_.request.run.matrix.step && calls_in_step(entry.result) > 0;
      return result->replay && result->replay->outcome == Replay::Outcome::impossible;
    };
    std::erase_if(plan.groups, [&](const Group& group) { return std::ranges::none_of(group.cases, lacks_replay); });
    if (plan.groups.empty()) return;
    progress_.step("timing the base by itself, where its code does not fit the head's call");
    const ScratchFolder scratch;
    RunRequest request = request_for(std::move(plan));
    request.database = scratch / "base.db";
    const Run timed = run_benchmarks(std::move(request), progress_).run;
    store.save_cases(base_id, timed.cases);
    store.add_bandwidth(base_id, timed.bandwidth);
  }

  PullRequestJob& job_;
  /// Whose log gets the progress.
  const JobSide* side_ = &job_.head;
  Progress progress_{job_.request.quiet, [this](const std::string& text) {
                       std::string shown = job_.without_checkouts(text);
                       job_.folder.append(side_->log_file(), shown);
                       return shown;
                     }};
  const GroupMeasurer measurer_{progress_, job_.request.run.timeout_seconds};
};

}  // namespace

void run_changed_variants(PullRequestJob& job) { ChangedVariants(job).run(); }

}  // namespace stencilbench::inline driver
