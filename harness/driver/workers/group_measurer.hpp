#pragma once

#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/workers/group_timing.hpp"
#include "driver/workers/launcher.hpp"

namespace stencilbench::inline driver {

inline constexpr double default_timeout_seconds = 120;

/// Takes groups through the steps of a run. Each step works on the pending cases, and marks those that fail.
class GroupMeasurer {
 public:
  GroupMeasurer(Progress& progress, double timeout_seconds)
      : progress_(progress), launcher_(compiler_, progress, timeout_seconds) {}

  const Compiler& compiler() const { return compiler_; }
  const WorkerLauncher& launcher() const { return launcher_; }

  /// The versions of the compilers that the groups need. Drops, with a note, the references that no compiler here can
  /// offload. Throws a UserError if a vendor's compiler is missing.
  std::string settle_toolchains(std::vector<Group>& groups) const;
  /// Throws a UserError if a reference or an edited bundle does not compile.
  void compile(std::vector<Group>& groups) const;
  /// A replayed bundle that fails is dropped, and its case says why. `write_case` is a path, or empty.
  void validate(Group& group, bool for_timing, const std::string& write_case = "",
                WorkerTask::Checks checks = WorkerTask::Checks::all) const;
  /// Only for a validated group.
  void time(Group& group, const TimingOptions& options) const;
  /// The same, with the bandwidth probe as one more implementation. Returns what that measured.
  std::vector<BandwidthSample> time_with_probe(Group& group, const TimingOptions& options) const;
  /// In place of that, for an emulated group: its cases get the cache model's figures, and no time.
  void model(Group& group) const;

 private:
  Progress& progress_;
  Compiler compiler_;
  WorkerLauncher launcher_;
};

}  // namespace stencilbench::inline driver
