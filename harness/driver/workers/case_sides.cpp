#include "driver/workers/case_sides.hpp"

#include <algorithm>

namespace stencilbench::inline driver {

void CaseSide::fail_with(const Failure& failure) const {
  if (is_twin) return owner->double_twin.reset();
  if (!is_replay) return owner->fail_with(failure.text, failure.cause);
  if (!owner->replayed) return;
  owner->replayed.reset();
  owner->result.replay = {owner->result.replay->base_run_uuid, Replay::Outcome::impossible,
                          "the baseline's bundle fails here: " + failure.text};
}

std::vector<CaseSide> pending_sides(Group& group, const std::function<bool(const Case&)>& wanted) {
  std::vector<CaseSide> sides;
  for (Case& entry : group.cases) {
    if (!entry.is_pending() || (wanted && !wanted(entry))) continue;
    sides.push_back({&entry, false});
    if (entry.replayed) sides.push_back({&entry, true});
    if (entry.double_twin) sides.push_back({&entry, false, true});
  }
  return sides;
}

TaskResults run_on_sides(const WorkerLauncher& launcher, WorkerTask task, const std::vector<CaseSide>& sides) {
  for (const CaseSide& side : sides) task.implementations.push_back(side.implementation());
  TaskOutcome outcome = launcher.run(std::move(task));
  for (int i = 0; i < std::ssize(sides); ++i) {
    if (const auto failure = outcome.failure_of(i)) sides[i].fail_with(*failure);
    double& peak = sides[i].owner->result.metrics["peak_memory_bytes"];
    peak = std::max(peak, outcome.peak_memory_bytes);
  }
  return std::move(outcome.results);
}

}  // namespace stencilbench::inline driver
