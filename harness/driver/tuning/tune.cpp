#include "driver/tuning/tune.hpp"

#include <algorithm>
#include <map>

#include "driver/build_info.hpp"
#include "driver/schedules/schedule_fit.hpp"
#include "driver/sources/sources.hpp"
#include "driver/tuning/worker_trials.hpp"
#include "measure/inputs/scalars.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/error.hpp"

namespace stencilbench::inline driver {
namespace {

/// What the variants of one program share under one set of conditions.
struct ProgramBudget {
  int calls_left = 0;
  double spent_seconds = 0;
  bool has_searched = false;
  Moves last_winner;
};

bool is_generated(const Case& entry) { return entry.result.is(ImplementationKind::generated); }

std::string program_under_conditions(const Case& generated) {
  CaseConfig config = *generated.result.config;
  config.variant.clear();
  return case_name(config);
}

/// One group for each generated case, without the reference, which takes no part.
std::vector<Group> one_case_each(const std::vector<Group>& groups) {
  std::vector<Group> single;
  for (const Group& group : groups) {
    const auto siblings = std::ranges::count_if(group.cases, is_generated);
    for (const Case& entry : group.cases) {
      if (!is_generated(entry)) continue;
      Group& alone = single.emplace_back(group);
      alone.cases = {entry};
      if (siblings > 1 && entry.recipe) alone.label += " for " + entry.recipe->options.vector_unit.name;
    }
  }
  return single;
}

std::vector<ScheduleEntry> entries_if_readable(const std::filesystem::path& file) {
  try {
    return read_schedule_file(file);
  } catch (const UserError&) {
    return {};
  }
}

class Tuner {
 public:
  Tuner(const TuneRequest& request, Progress& progress)
      : request_(request), progress_(progress), measurer_(progress, request.timeout_seconds) {}

  std::vector<TunedCall> run() {
    Matrix matrix = request_.matrix;
    matrix[axis::fusion] = {"on"};
    const Plan plan = make_plan(matrix, {.home = data_folder()}, progress_);
    require_timeable(plan.groups, "tune");
    chiplets_ = plan.device ? plan.device->chiplets : 1;
    std::vector<Group> groups = one_case_each(plan.groups);
    measurer_.settle_toolchains(groups);
    // So a command that is repeated comes to the variants that the budget did not reach.
    std::stable_partition(groups.begin(), groups.end(), [&](const Group& group) { return !is_in_file(group); });
    for (const Group& group : groups) ++budgets_[program_under_conditions(group.cases[0])].calls_left;
    for (auto& entry : budgets_) entry.second.spent_seconds = clock_.seconds() / static_cast<double>(budgets_.size());

    std::vector<TunedCall> calls;
    for (Group& group : groups) {
      progress_.step(fmt::format("[{}/{}] {}", calls.size() + 1, groups.size(), group.label));
      ProgramBudget& budget = budgets_.at(program_under_conditions(group.cases[0]));
      clock_ = Stopwatch();
      TunedCall& call = calls.emplace_back(TunedCall{group.label});
      try {
        tune(group, budget, call);
      } catch (const UserError& error) {
        // A GT4Py program's bad call must not cost the others their schedules.
        if (!group.gt4py || groups.size() == 1) throw;
        call.search = {.outcome = SearchResult::Outcome::failed, .faults = {error.what()}};
      }
      budget.spent_seconds += call.seconds = clock_.seconds();
      --budget.calls_left;
    }
    return calls;
  }

 private:
  double seconds_left(const ProgramBudget& budget) const {
    return request_.budget_seconds - budget.spent_seconds - clock_.seconds();
  }

  bool is_in_file(const Group& group) const {
    if (group.is_broken) return false;
    const ScheduleFit fit = nearest_entry(earlier_, entry_describing(group.cases[0], true));
    return fit.is_usable && fit.other_conditions.empty();
  }

  /// Tuning again starts from what the file has, even if that no longer fits.
  Moves earlier_winner(const Case& usual) const {
    const ScheduleEntry* entry = nearest_entry(earlier_, entry_describing(usual, true)).entry;
    const bool is_for_this_device =
        entry != nullptr && (entry->conditions.at("target") == "cpu") == !usual.recipe->options.gpu;
    return is_for_this_device ? moves_to(entry->tuning) : Moves();
  }

  void tune(Group& group, ProgramBudget& budget, TunedCall& call) {
    const Case& usual = group.cases[0];
    if (group.is_broken) fail("{}", usual.result.message);
    if (group.is_empty()) {
      call.omission = "its domain is empty";
      return;
    }
    if (budget.has_searched && seconds_left(budget) <= 0) {
      call.omission =
          "the program's other variants have used up the budget; the same command again starts with this one";
      return;
    }
    const OpenWorkload open(group.workload);
    if (group.oracle) group.oracle = measurer_.compiler().build(group.oracle->bundle, group.reference_path);
    WorkerTrials trials(group, open, measurer_, Hasher().add(request_.seed).add(group.label).digest().low, progress_);
    call.search = search_schedules(usual, open.mesh,
                                   {.moves = moves_of_rows(candidate_rows(usual.recipe->options, chiplets_)),
                                    .hints = {earlier_winner(usual), budget.last_winner},
                                    .budget_seconds = seconds_left(budget) / budget.calls_left,
                                    .rule = request_.rule},
                                   trials);
    call.machine = usual.recipe->options.gpu ? case_detail(usual.result, fact::device) : host_cpu().description;
    call.was_disturbed = trials.was_disturbed();
    budget.has_searched = true;
    if (call.search.gain) budget.last_winner = call.search.moves;
    save(usual, open.mesh, call.search);
  }

  void save(Case usual, const Mesh& mesh, const SearchResult& search) const {
    // A search that came to no conclusion must not replace an earlier one that did.
    if (search.outcome == SearchResult::Outcome::failed) return;
    // An entry is looked up before anything is done against spills.
    usual.set_bundle(Draft(*usual.recipe, mesh, {}).bundle());
    ScheduleEntry entry = entry_describing(usual, true);
    entry.tuning = search.tuning;
    entry.gain = search.gain;
    entry.digests.kernels = digest_of_kernels(Draft(*usual.recipe, mesh, search.tuning));
    save_schedule_entry(request_.out, entry);
  }

  const TuneRequest& request_;
  Progress& progress_;
  /// Runs from the start of planning, and then from that of each call.
  Stopwatch clock_;
  GroupMeasurer measurer_;
  std::vector<ScheduleEntry> earlier_ = entries_if_readable(request_.out);
  int chiplets_ = 1;
  std::map<std::string, ProgramBudget> budgets_;
};

}  // namespace

std::vector<TunedCall> tune_matrix(const TuneRequest& request, Progress& progress) {
  require_valid(request.rule);
  require_schedule_file_or_nothing(request.out);
  std::vector<TunedCall> calls = Tuner(request, progress).run();
  create_schedule_file(request.out);
  return calls;
}

}  // namespace stencilbench::inline driver
