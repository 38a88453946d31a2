// A repository of GT4Py, DaCe or a back end, for which --against builds the programs with each revision.
#pragma once

#include <string>
#include <vector>

#include "driver/pull_request/job.hpp"
#include "driver/pull_request/side_plan.hpp"
#include "driver/pull_request/sums.hpp"

namespace stencilbench::inline driver {

/// Gives both sides their `packages`, if the repository holds any that the entries' --against uses. Throws NoComparison
/// if a revision does not import.
void find_own_packages(PullRequestJob& job, const std::vector<SuiteEntry>& entries, Progress& progress);

/// A build may take minutes, so --gt4py without a selector means the folder's benchmarks, or with --step the calls of a
/// time step, if it has any.
Matrix with_benchmarks_selected(const PullRequestJob& job, Matrix matrix, Progress& progress);

/// Selectors for the programs that need code though they are the same at both revisions.
std::vector<std::string> programs_built_anyway(const PullRequestJob& job, const Matrix& matrix, Progress& progress);

/// Names the programs that need no build after the back ends of --against, as if they had been built.
void name_after_back_ends(SideWork& side);

/// Leaves out our own code for a program where that is the same, and sets aside each build whose library is.
/// The terms of sums stay, and with `keeps_step` the builds that a time step calls, and all ours if our step changed.
void keep_builds_that_differ(Plan& base, Plan& head, const std::vector<ComparedSum>& sums, bool keeps_step);

}  // namespace stencilbench::inline driver
