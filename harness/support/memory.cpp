#include "support/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

#include "support/control_groups.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline support {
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

double address_space_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return static_cast<double>(limit.rlim_cur);
}

}  // namespace

double available_memory() {
  return std::min({free_physical_memory(), control_group_memory_bytes(), address_space_limit()});
}

void require_memory(double bytes, std::string_view what) {
  const double available = available_memory();
  if (bytes <= available) return;
  fail("{} needs about {} of memory, but only {} is available", what, format_bytes(bytes), format_bytes(available));
}

}  // namespace stencilbench::inline support
