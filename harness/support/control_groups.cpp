#include "support/control_groups.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace stencilbench::inline support {
namespace {

namespace fs = std::filesystem;

constexpr double no_group_limit = std::numeric_limits<double>::infinity();

struct GroupMount {
  /// The group that appears at `folder`. In a container it is the container's own.
  fs::path group;
  fs::path folder;
};

bool lists_controller(const std::string& list, const std::string& controller) {
  return ("," + list + ",").find("," + controller + ",") != std::string::npos;
}

/// mountinfo writes a space as \040 and a backslash as \134.
std::string without_octal_escapes(std::string text) {
  for (std::size_t at = text.find('\\'); at != std::string::npos && at + 3 < text.size(); at = text.find('\\', at + 1))
    text.replace(at, 4, 1,
                 static_cast<char>((text[at + 1] - '0') * 64 + (text[at + 2] - '0') * 8 + text[at + 3] - '0'));
  return text;
}

/// Version 2 has one hierarchy, whose `controller` is "".
std::vector<GroupMount> group_mounts(const fs::path& root, const std::string& controller) {
  // Some sandboxes have the usual place without listing it.
  std::vector<GroupMount> mounts = {{"/", "/sys/fs/cgroup/" + controller}};
  std::ifstream table(root / "proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    if (controller.empty() ? type == "cgroup2" : type == "cgroup" && lists_controller(fields.back(), controller))
      mounts.push_back({without_octal_escapes(fields[3]), without_octal_escapes(fields[4])});
  }
  return mounts;
}

/// The folders of this process's groups and of their ancestors.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:GROUP, and a group's name may hold colons.
  for (std::string number, controllers, group; std::getline(memberships, number, ':') &&
                                               std::getline(memberships, controllers, ':') &&
                                               std::getline(memberships, group);) {
    if (!controllers.empty() && !lists_controller(controllers, controller)) continue;
    for (const GroupMount& mount : group_mounts(root, controllers.empty() ? "" : controller)) {
      const fs::path below = fs::path(group).lexically_relative(mount.group);
      if (below.empty() || *below.begin() == "..") continue;
      folders.push_back(root / mount.folder.relative_path());
      for (const fs::path& step : below) folders.push_back(folders.back() / step);
    }
  }
  return folders;
}

/// The file's word at this position, or 0 if it is no number, such as "max".
double number_in_file(const fs::path& path, int position = 0) {
  std::ifstream file(path);
  std::string word;
  for (int i = 0; i <= position; ++i) {
    if (!(file >> word)) return 0;
  }
  return parse_real(word).value_or(0);
}

double quota_over_period(double quota, double period) {
  return quota > 0 && period > 0 ? quota / period : no_group_limit;
}

}  // namespace

double control_group_cpu_quota(const fs::path& root) {
  double least = no_group_limit;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    least = std::min(
        {least, quota_over_period(number_in_file(folder / "cpu.max"), number_in_file(folder / "cpu.max", 1)),
         quota_over_period(number_in_file(folder / "cpu.cfs_quota_us"), number_in_file(folder / "cpu.cfs_period_us"))});
  }
  return least;
}

double control_group_memory_bytes(const fs::path& root) {
  double least = no_group_limit;
  for (const fs::path& folder : group_folders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (const double limit = number_in_file(folder / name); limit > 0) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace stencilbench::inline support
