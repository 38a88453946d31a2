#include "driver/pull_request/build_makers.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "driver/foreign/discovery.hpp"

namespace stencilbench::inline driver {
namespace {

namespace fs = std::filesystem;

/// A command cannot set the time of a file's last change of status, as it can its date.
Digest writes_to(const fs::path& build) {
  std::set<std::string> states;
  const auto add = [&](const fs::path& file) {
    struct stat status = {};
    stat(file.c_str(), &status);
    states.insert(
        fmt::format("{} {} {} {}", file.string(), status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  };
  add(build);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(build)) add(entry.path());
  Hasher hasher;
  for (const std::string& state : states) hasher.add(state);
  return hasher.digest();
}

}  // namespace

WatchedBuilds watch_builds(const fs::path& folder) {
  WatchedBuilds builds;
  for (const auto& build : find_dace_builds(folder))
    builds[build->path.lexically_relative(folder)] = {build->stencil, writes_to(build->path)};
  return builds;
}

BuildsOfOthers builds_of_others(const WatchedBuilds& at_start, const WatchedBuilds& before,
                                const WatchedBuilds& after) {
  const auto is_untouched_since = [&](const WatchedBuilds& earlier, const fs::path& path) {
    return earlier.contains(path) && earlier.at(path).writes == after.at(path).writes;
  };
  std::set<std::string> claimed;
  for (const auto& [path, build] : after) {
    if (!is_untouched_since(before, path)) claimed.insert(build.stencil);
  }
  BuildsOfOthers others;
  for (const auto& [path, build] : after) {
    if (!is_untouched_since(before, path)) continue;
    (claimed.contains(build.stencil) ? others.passed_over : others.unclaimed[build.stencil]).push_back(path);
  }
  // A single build leaves no choice, and neither do those that the base's command made if there are no others.
  std::erase_if(others.unclaimed, [&](const auto& entry) {
    return entry.second.size() == 1 ||
           std::ranges::none_of(entry.second, [&](const fs::path& path) { return is_untouched_since(at_start, path); });
  });
  return others;
}

}  // namespace stencilbench::inline driver
