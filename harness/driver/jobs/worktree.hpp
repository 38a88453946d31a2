#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"

namespace stencilbench::inline driver {

/// The options with which `explain` makes the code of this generated case. An axis at its usual value is left out, so
/// that a program from before that axis understands them.
std::vector<std::string> options_for_code_of(const CaseConfig& config, const Workload& workload);

/// A scratch checkout of a repository, apart from the user's own, that is removed at the end, also after Ctrl-C.
class Worktree {
 public:
  /// `build_command` is as in BisectRequest.
  Worktree(std::filesystem::path repository, const std::string& commit, std::string build_command);
  ~Worktree();
  Worktree(const Worktree&) = delete;
  Worktree& operator=(const Worktree&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// The matrix with the stencils, references and optimizer of the commit that is checked out. Files that the
  /// matrix names in the user's checkout stand for the same files here. Throws a UserError if it does not build.
  std::vector<Group> plan(Matrix matrix, Progress& progress) const;

  /// The message with this checkout's files named as in the user's.
  std::string without_own_path(std::string message) const;

 private:
  std::filesystem::path counterpart_of(const std::filesystem::path& users_path) const;
  bool needs_own_program() const;
  void build(Progress& progress) const;
  void take_bundles_from_own_program(Group& group) const;

  std::filesystem::path repository_;
  std::string build_command_;
  InterruptGuard guard_;
  ScratchFolder scratch_;
  std::filesystem::path path_ = scratch_ / "tree";
};

}  // namespace stencilbench::inline driver
