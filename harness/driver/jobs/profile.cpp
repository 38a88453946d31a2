#include "driver/jobs/profile.hpp"

#include <algorithm>

#include "device/cpu_team.hpp"
#include "driver/build_info.hpp"
#include "driver/sources/sources.hpp"
#include "driver/workers/group_measurer.hpp"
#include "driver/workers/open_workload.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

std::vector<Group> plan_one_case(const ProfileRequest& request, Progress& progress) {
  const Matrix matrix = request.matrix.fused_by_default();
  std::vector<Group> groups = make_plan(matrix, {.home = data_folder(), .for_timing = true}, progress).groups;
  using enum ImplementationKind;
  const ImplementationKind wanted = request.reference                                           ? reference
                                    : !matrix[axis::foreign].empty() || !matrix.against.empty() ? foreign
                                    : matrix[axis::bundle].empty()                              ? generated
                                                                                                : edited;
  std::vector<std::string> names;
  for (Group& group : groups) {
    std::erase_if(group.cases, [&](const Case& entry) { return entry.result.config->implementation != wanted; });
    for (const Case& entry : group.cases) names.push_back(entry.result.name);
  }
  require_timeable(groups, "profile");
  if (names.empty()) fail("{} has no reference", groups[0].label);
  if (names.size() > 1)
    fail("profile runs one case, but {} are selected, such as {} and {}", names.size(), names[0], names[1]);
  std::erase_if(groups, [](const Group& group) { return group.cases.empty(); });
  if (groups[0].is_empty()) fail("{}: the domain is empty", groups[0].label);
  return groups;
}

std::vector<Sample> repeat_call(const Case& profiled, const OpenWorkload& open, const Team& team,
                                std::optional<std::size_t> launch, int iterations) {
  CallData call = open.timed_call(team, 0);
  const std::unique_ptr<Gpu> gpu = open_gpu_of(open.workload);
  const std::unique_ptr<Bench> bench = make_bench(call, team, open.workload.cache, 0, gpu.get());
  bench->add(profiled.implementation.executable, {});
  std::vector<Sample> samples;
  samples.reserve(iterations);
  for (int iteration = 0; iteration < iterations; ++iteration)
    samples.push_back({0, iteration, bench->time_plainly(0, launch)});
  return samples;
}

}  // namespace

Profile profile_case(const ProfileRequest& request, Progress& progress) {
  const GroupMeasurer measurer(progress, default_timeout_seconds);
  std::vector<Group> groups = plan_one_case(request, progress);
  Group& group = groups[0];
  Case& profiled = group.cases[0];
  const std::vector<std::string> kernels = mapped(profiled.bundle().plan, &Launch::kernel);
  if (!request.kernel.empty()) require_choice("kernel", request.kernel, kernels);
  std::optional<std::size_t> launch;
  if (!request.kernel.empty()) launch = std::find(kernels.begin(), kernels.end(), request.kernel) - kernels.begin();

  measurer.compile(groups);
  measurer.validate(group, true);
  if (!profiled.is_pending()) return {profiled.result};
  progress.note("the code is in " + profiled.implementation.executable.object.string());

  const CpuTeam team(measurer.launcher().team_object(), group.workload.threads);
  const OpenWorkload open(group.workload);
  profiled.result.samples = repeat_call(profiled, open, team, launch, request.iterations);
  profiled.result.status = CaseStatus::timed;
  if (request.without_loops || launch || !profiled.recipe || group.workload.backend != Backend::cpu)
    return {profiled.result};
  progress.flash("timing each loop");
  return {profiled.result, profile_loops(*profiled.recipe, open, team)};
}

}  // namespace stencilbench::inline driver
