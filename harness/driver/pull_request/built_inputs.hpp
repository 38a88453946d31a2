// The code that a team's own generator makes at each revision.
#pragma once

#include <string>
#include <vector>

#include "driver/pull_request/job.hpp"
#include "driver/sources/suite.hpp"

namespace stencilbench::inline driver {

/// Runs the job's build command, if it has one, in both checkouts. Throws NoComparison if it fails.
void build_inputs(PullRequestJob& job, const std::vector<SuiteEntry>& entries, Progress& progress);

/// The matrix without its selectors, and with the side's own folders of --foreign and --bundle. One that only the other
/// side has is left out.
Matrix matrix_at(const PullRequestJob& job, const JobSide& side, Matrix matrix);

/// The names of the stencils and programs that the matrix's --foreign and --bundle folders are for.
std::vector<std::string> stencils_with_other_code(const Matrix& matrix);

}  // namespace stencilbench::inline driver
