#include "driver/planning/plan.hpp"

#include <algorithm>

#include "bundle/bundle_format.hpp"
#include "driver/build_info.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {

void Case::fail_with(std::string message, FailureCause cause) {
  failure = cause;
  result.status = CaseStatus::failed;
  result.message = std::move(message);
  result.samples.clear();
  result.replay.reset();
  replayed.reset();
  double_twin.reset();
}

void Case::set_bundle(Bundle bundle) {
  result.bundle_digest = bundle_digest(bundle);
  implementation.executable = {std::move(bundle)};
}

void Case::set_draft(const Draft& draft) {
  set_bundle(draft.bundle());
  explanation = draft.explanation();
  Recipe changed = *recipe;
  changed.tuning = draft.tuning();
  recipe = std::make_shared<const Recipe>(std::move(changed));
}

Case& Group::add_case(CaseResult shared, ImplementationKind kind, const Axes& axes, std::optional<Fusion> fusion) {
  shared.config->implementation = kind;
  shared.config->fusion = fusion;
  shared.config->axes.insert(axes.begin(), axes.end());
  shared.name = case_name(*shared.config);
  return cases.emplace_back(Case{std::move(shared)});
}

void Group::fail_with(const std::string& message) {
  for (Case& entry : cases) entry.fail_with(message);
}

std::vector<std::string> faults_of(const std::vector<Group>& groups) {
  std::vector<std::string> faults;
  for (const Group& group : groups) {
    if (!group.is_broken) continue;
    const std::string& message = group.cases[0].result.message;
    if (!contains(faults, message)) faults.push_back(message);
  }
  return faults;
}

void require_sound_group(const std::vector<Group>& groups) {
  if (std::ranges::all_of(groups, &Group::is_broken)) fail("{}", join(faults_of(groups), "\n"));
}

Revision revision_of(const std::vector<Group>& groups) {
  for (const Group& group : groups) {
    if (!group.gt4py || group.gt4py->file.empty()) continue;
    const auto checkout = find_repository(group.gt4py->file.parent_path());
    return checkout ? current_revision(*checkout) : Revision();
  }
  return revision_of(groups.at(0).workload.stencil.path);
}

void require_timeable(const std::vector<Group>& groups, const char* command) {
  for (const Group& group : groups) {
    if (group.workload.backend == Backend::emulated)
      fail("{} needs times, which the emulated back end never gives", command);
  }
}

}  // namespace stencilbench::inline driver
