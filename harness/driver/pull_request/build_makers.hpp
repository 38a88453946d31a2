// A build cache outlives one revision's build, so the job watches which builds each revision's command writes to.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/hash.hpp"

namespace stencilbench::inline driver {

struct WatchedBuild {
  std::string stencil;
  /// Changes with any write to its folder, even of the same bytes. GT4Py writes a lock there when it reuses a build.
  Digest writes;
};

/// The DaCe builds beneath a folder, by their paths from there.
using WatchedBuilds = std::map<std::filesystem::path, WatchedBuild>;

/// None if the folder is absent.
WatchedBuilds watch_builds(const std::filesystem::path& folder);

struct BuildsOfOthers {
  /// The command wrote to another build of the same stencil, and not to these.
  std::vector<std::filesystem::path> passed_over;
  /// By stencil: the command wrote to none, and nothing else tells which of these it stands for.
  std::map<std::string, std::vector<std::filesystem::path>> unclaimed;
};

/// `at_start` is the folder before any command of the job, `before` and `after` before and after this one.
BuildsOfOthers builds_of_others(const WatchedBuilds& at_start, const WatchedBuilds& before, const WatchedBuilds& after);

}  // namespace stencilbench::inline driver
