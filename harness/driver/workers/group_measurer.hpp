#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compare/verdict.hpp"
#include "driver/planning/plan.hpp"
#include "driver/workers/launcher.hpp"

namespace stencilbench::inline driver {

inline constexpr double default_timeout_seconds = 120;

struct TimingOptions {
  /// Every case is timed in this many processes. One with a replay goes on while its verdict is open.
  int processes = 3;
  /// In each process. 0 means as many as fit in a fraction of a second.
  int rounds = 0;
  /// How long the timing of one replayed case may go on.
  double budget_seconds = 10;
  DecisionRule rule;
  std::uint64_t seed = 0;
};

/// `remark` ends each line of progress.
std::vector<Compiled> compile_with_progress(const Compiler& compiler, const std::vector<const Bundle*>& bundles,
                                            Progress& progress, const char* remark = "");

/// Takes groups through the steps of a run. Each step works on the pending cases, and marks those that fail.
class GroupMeasurer {
 public:
  GroupMeasurer(Progress& progress, double timeout_seconds)
      : progress_(progress), launcher_(compiler_, progress, timeout_seconds) {}

  const Compiler& compiler() const { return compiler_; }
  const WorkerLauncher& launcher() const { return launcher_; }

  /// The versions of the compilers that the groups need. Drops, with a note, the references that no compiler here can
  /// offload. Throws a UserError if a vendor's compiler is missing.
  std::string settle_toolchains(std::span<Group> groups) const;
  /// Throws a UserError if a reference or an edited bundle does not compile.
  void compile(std::span<Group> groups) const;
  /// A replayed bundle that fails is dropped, and its case says why. `write_case` is a path, or empty.
  void validate(Group& group, bool for_timing, const std::string& write_case = "",
                WorkerTask::Checks checks = WorkerTask::Checks::all) const;
  /// Times a validated group in one worker after another, and marks the cases that were disturbed. With the bandwidth
  /// probe as one more implementation, it also gives them their share of that, and returns what the probe measured.
  std::vector<BandwidthSample> time(Group& group, const TimingOptions& options, bool with_probe = false) const;
  /// In place of that, for an emulated group: its cases get the cache model's figures, and no time.
  void model(Group& group) const;

 private:
  Progress& progress_;
  Compiler compiler_;
  WorkerLauncher launcher_;
};

}  // namespace stencilbench::inline driver
