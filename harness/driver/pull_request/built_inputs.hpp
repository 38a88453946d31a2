// The code that a team's own generator makes at each revision.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "driver/pull_request/build_makers.hpp"
#include "driver/pull_request/job.hpp"
#include "driver/sources/suite.hpp"

namespace stencilbench::inline driver {

/// Knows where each revision has the folders that --foreign and --bundle name.
class BuiltInputs {
 public:
  /// Runs the job's build command, if it has one, in both checkouts. Throws NoComparison if it fails.
  BuiltInputs(PullRequestJob& job, const std::vector<SuiteEntry>& entries, Progress& progress);

  /// The matrix without its selectors, and with the side's own folders. One that only the other side has is left out.
  Matrix matrix_at(const JobSide& side, Matrix matrix) const;

 private:
  void build(const JobSide& side, Progress& progress) const;
  /// Leaves the side a folder with no DaCe builds but those of its own command.
  void keep_own_builds(JobSide& side, const std::filesystem::path& given, const WatchedBuilds& at_start,
                       const WatchedBuilds& before);
  /// By library.
  std::map<std::filesystem::path, std::string> dependencies_of_base(
      const std::set<std::filesystem::path>& folders) const;
  std::filesystem::path folder_at(const JobSide& side, const std::filesystem::path& given) const;

  PullRequestJob& job_;
  /// Of the folders outside the repository, by side and folder as given.
  std::map<std::pair<std::string, std::filesystem::path>, std::filesystem::path> copies_;
};

/// The names of the stencils and programs that the matrix's --foreign and --bundle folders are for.
std::vector<std::string> stencils_with_other_code(const Matrix& matrix);

}  // namespace stencilbench::inline driver
