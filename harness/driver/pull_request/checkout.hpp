#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "support/progress.hpp"

namespace stencilbench::inline driver {

/// The files of one commit in a folder of their own. It is a git repository that borrows the user's objects, so unlike
/// a worktree it leaves no trace in the user's.
class Checkout {
 public:
  /// Creates `folder`, which the caller removes. A submodule is included if the user has fetched its commit.
  Checkout(std::filesystem::path repository, std::string commit, std::filesystem::path folder, Progress& progress);

  const std::string& commit() const { return commit_; }
  const std::filesystem::path& path() const { return path_; }

  /// What a path in the user's working tree stands for here, whether or not it exists. Nothing for one outside.
  std::optional<std::filesystem::path> counterpart_of(const std::filesystem::path& users_path) const;
  /// The reverse. A path outside this checkout stays as it is.
  std::filesystem::path original_of(const std::filesystem::path& own_path) const;

 private:
  std::filesystem::path repository_;
  std::string commit_;
  std::filesystem::path path_;
};

}  // namespace stencilbench::inline driver
