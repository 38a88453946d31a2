#include "support/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

double free_physical_memory() {
  std::ifstream info("/proc/meminfo");
  double kibibytes = 0;
  for (std::string word; info >> word;) {
    if (word == "MemAvailable:" && info >> kibibytes) return kibibytes * 1024;
  }
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// Batch systems set the limit on an ancestor of the job's group, so every ancestor counts.
double control_group_limit() {
  double least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() != 3 || !(parts[1].empty() || parts[1] == "memory")) continue;
    const bool unified = parts[1].empty();
    for (std::filesystem::path group = parts[2];; group = group.parent_path()) {
      std::ifstream file(unified ? fmt::format("/sys/fs/cgroup{}/memory.max", group.string())
                                 : fmt::format("/sys/fs/cgroup/memory{}/memory.limit_in_bytes", group.string()));
      if (double limit = 0; file >> limit) least = std::min(least, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

double address_space_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur);
}

}  // namespace

double available_memory() { return std::min({free_physical_memory(), control_group_limit(), address_space_limit()}); }

void require_memory(double bytes, std::string_view what) {
  const double available = available_memory();
  if (bytes <= available) return;
  fail("{} needs about {} of memory, but only {} is available", what, format_bytes(bytes), format_bytes(available));
}

}  // namespace stencilbench
