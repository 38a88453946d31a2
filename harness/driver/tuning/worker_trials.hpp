#pragma once

#include <set>
#include <string>

#include "driver/tuning/trials.hpp"
#include "driver/workers/group_measurer.hpp"
#include "driver/workers/open_workload.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline driver {

/// Tries candidates on one call, with the compilers, workers and checks that `run` uses.
class WorkerTrials : public Trials {
 public:
  /// The group's oracle must be compiled. All arguments must outlive it.
  WorkerTrials(const Group& group, const OpenWorkload& open, const GroupMeasurer& measurer, std::uint64_t seed,
               Progress& progress)
      : group_(group), open_(open), measurer_(measurer), seed_(seed), progress_(progress) {}

  double seconds() const override { return clock_.seconds(); }
  int parallel_jobs() const override { return host_cpu().parallel_jobs; }
  void compile(const Candidates& candidates) override;
  void validate(const Candidates& candidates, Care care) override;
  std::vector<double> time(const Candidates& candidates, Care care) override;

  /// Whether other work disturbed most of the processes that were timed.
  bool was_disturbed() const { return 2 * disturbed_processes_ > processes_; }

 private:
  bool fits_in_memory(const Bundle& bundle) const;
  void show(const char* activity, const Candidates& candidates) const;

  const Group& group_;
  const OpenWorkload& open_;
  const GroupMeasurer& measurer_;
  std::uint64_t seed_;
  Progress& progress_;
  Stopwatch clock_;
  std::set<Digest> machine_code_;
  int processes_ = 0;
  int disturbed_processes_ = 0;
};

}  // namespace stencilbench::inline driver
