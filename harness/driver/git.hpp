#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace stencilbench::inline driver {

/// Runs git in a folder, with its messages in English and without hooks. `variables` are as in ProcessOptions.
ProcessResult run_git(const std::filesystem::path& folder, std::vector<std::string> arguments,
                      const std::vector<std::string>& variables = {});

/// What git prints, trimmed. Throws a UserError with git's message if it fails.
std::string git_output(const std::filesystem::path& folder, const std::vector<std::string>& arguments,
                       const std::vector<std::string>& variables = {});

/// The top of the working tree that holds the folder, if git is installed and there is one.
std::optional<std::filesystem::path> find_repository(const std::filesystem::path& folder);

/// The hash of the commit. Throws a UserError if there is none of that name.
std::string commit_named(const std::filesystem::path& repository, const std::string& name);

/// Prefixes of the variables that, inside a hook, would point git at the user's tree.
inline const std::vector<std::string> git_tree_variables = {"GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE="};

struct Revision {
  /// Empty before the first commit.
  std::string commit;
  /// Tracked files differ from the commit.
  bool dirty = false;
};

Revision current_revision(const std::filesystem::path& repository);

}  // namespace stencilbench::inline driver
