// Decides which variants of each revision get code.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "driver/pull_request/job.hpp"
#include "driver/pull_request/side_plan.hpp"
#include "driver/pull_request/sums.hpp"
#include "results/time_step.hpp"
#include "support/files.hpp"

namespace stencilbench::inline driver {

struct WorkList {
  std::vector<SideWork> base;
  std::vector<SideWork> head;
  /// What the sides' `templates` point to.
  std::deque<CaseTemplates> templates;
  /// The aliases for what was renamed: new names by old name.
  std::map<std::string, std::string> renames;
  std::vector<ComparedSum> sums;
  /// Holds files that the matrices name.
  ScratchFolder scratch;
  /// What only the base has.
  std::vector<VariantChange> gone;
};

/// Runs the build command on both sides, and sorts the selected variants by what became of them. Throws a UserError for
/// a selector or an option that fits neither revision.
void list_work(PullRequestJob& job, WorkList& work, Progress& progress);

/// Whether either revision's time step makes the call, whose time then weighs the others.
inline bool is_in_either_step(const Case& base, const Case& head) {
  return calls_in_step(base.result) > 0 || calls_in_step(head.result) > 0;
}

/// The message of a case whose source is the same on both sides.
inline constexpr const char* same_source_message = "the same at both revisions";

/// For such a case of the head. Its replay lacks only the base's run.
inline void set_aside_as_same(CaseResult& result) {
  set_aside(result, same_source_message);
  result.replay = Replay{.outcome = Replay::Outcome::identical};
}

}  // namespace stencilbench::inline driver
