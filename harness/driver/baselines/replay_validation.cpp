#include "driver/baselines/replay_validation.hpp"

#include "support/error.hpp"

namespace stencilbench::inline driver {
namespace {

/// Why `old_code` may not be timed with the inputs of `entry`, if it may not. If it may, it gets its expected results.
std::optional<std::string> fault_against_origin(const GroupMeasurer& measurer, const Group& group, const Case& entry,
                                                Implementation& old_code, const ReplayOrigin& origin) {
  const ir::Program today = parse_stencil(group.workload.stencil).instantiate(group.workload.variant);
  if (auto mismatch = argument_mismatch(old_code.executable.bundle, today.arguments)) return mismatch;

  Group trial{group.label, group.workload, group.scalars};
  trial.cases.push_back({{entry.result.name, entry.result.config}, old_code});
  trial.workload.stencil = origin.stencil;
  trial.workload.stencil.precision = group.workload.stencil.precision;
  trial.workload.given = group.scalars;
  try {
    trial.workload.variant = parse_stencil(origin.stencil).variant(origin.variant);
    for (auto& [name, value] : trial.workload.variant.switches) {
      if (entry.result.config->axes.contains(name) && group.scalars.contains(name)) value = group.scalars.at(name);
    }
    measurer.validate(trial, true);
  } catch (const UserError& error) {
    return error.what();
  }
  if (!trial.cases[0].is_pending()) return trial.cases[0].result.message;
  old_code.expected = trial.cases[0].implementation.expected;
  // The sums are for the old stencil's inputs, and it will be timed on today's.
  for (auto& output : old_code.expected) output.second.sums.clear();
  return std::nullopt;
}

}  // namespace

void validate_with_replays(const GroupMeasurer& measurer, Group& group, const ReplayOrigins& origins,
                           const std::string& write_case) {
  const std::vector<Case> before = group.cases;
  measurer.validate(group, true, write_case);
  for (std::size_t i = 0; i < before.size(); ++i) {
    Case& entry = group.cases[i];
    std::optional<Implementation> old_code = before[i].replayed;
    const auto origin = origins.find(entry.result.name);
    const bool dropped = entry.is_pending() && old_code && !entry.replayed;
    if (!dropped || origin == origins.end() || origin->second.stencil.text == group.workload.stencil.text) continue;
    Replay& replay = *entry.result.replay;
    if (const auto fault = fault_against_origin(measurer, group, entry, *old_code, origin->second)) {
      replay.note = "the stencil has changed, and the base's code does not fit its call: " + *fault;
      continue;
    }
    entry.replayed = old_code;
    replay = {replay.base_run_uuid, Replay::Outcome::paired, "the stencil's results have changed"};
  }
}

}  // namespace stencilbench::inline driver
