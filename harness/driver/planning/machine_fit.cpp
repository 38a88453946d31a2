#include "driver/planning/machine_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "mesh/grid.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

/// A page at the border of two NUMA domains lies in the wrong one for part of its threads. With this many pages for
/// each domain, that is at most an eighth of a field.
constexpr double least_pages_per_domain = 8;
/// No CPU has more for each core. A small virtual machine reports the whole cache of its host, which it shares.
constexpr double most_cache_bytes_per_thread = 16e6;
/// STREAM's rule for arrays that are to measure memory.
constexpr double suitable_multiple_of_cache = 4;

/// The calls on one grid, at the most threads and the fewest levels that the run has for it.
struct GridLoad {
  std::string name;
  int threads = 0;
  int levels = 0;
  double cells = 0;
  /// The median over the calls that start with a cold cache, or 0. A warm one is meant to find its fields there.
  double call_bytes = 0;
};

bool is_timed_on_a_cpu_grid(const Group& group) {
  return group.workload.backend == Backend::cpu && !group.compile_only && !group.workload.grid.empty() &&
         !group.cases.empty();
}

GridLoad load_of(const std::vector<const Group*>& groups) {
  const auto harshness = [](const Group* group) { return std::pair(group->workload.threads, -group->workload.levels); };
  const Group* worst = *std::ranges::max_element(groups, {}, harshness);
  std::vector<double> bytes;
  for (const Group* group : groups) {
    const auto& metrics = group->cases[0].result.metrics;
    if (harshness(group) == harshness(worst) && group->workload.cache == CacheState::cold &&
        metrics.contains("field_bytes"))
      bytes.push_back(metrics.at("field_bytes"));
  }
  std::ranges::sort(bytes);
  const Workload& workload = worst->workload;
  return {workload.grid, workload.threads, workload.levels, static_cast<double>(grid_size(workload.grid).cells),
          bytes.empty() ? 0 : bytes[bytes.size() / 2]};
}

class GridFit {
 public:
  GridFit(GridLoad load, const HostCpu& cpu)
      : load_(std::move(load)),
        reach_(cpu.reach[std::min<std::size_t>(load_.threads, cpu.reach.size()) - 1]),
        page_bytes_(static_cast<double>(cpu.huge_page_bytes)) {}

  /// "" if the grid is large enough.
  std::string warning() const {
    std::vector<std::string> faults;
    if (has_too_few_pages(load_.cells)) {
      faults.push_back(fmt::format("a cell field is {}, too few for first touch to spread over {} NUMA domains",
                                   counted(std::lround(std::ceil(pages(load_.cells))), "huge page"),
                                   reach_.numa_domains));
    }
    if (fits_in(cache_bytes(), load_.cells)) {
      faults.push_back(fmt::format("the fields of a typical call ({}) fit in the caches ({})",
                                   format_bytes(load_.call_bytes), format_bytes(cache_bytes())));
    }
    if (faults.empty()) return "";
    return fmt::format("{} with {} levels is too small for {} on this machine: {}. --grid {} suits it", load_.name,
                       load_.levels, counted(load_.threads, "thread"), join(faults, ", and "), suitable_grid());
  }

 private:
  double cache_bytes() const {
    return std::min(static_cast<double>(reach_.cache_bytes), most_cache_bytes_per_thread * load_.threads);
  }

  double pages(double cells) const { return cells * load_.levels * sizeof(double) / page_bytes_; }

  /// A field that is smaller than a huge page gets small ones, as most do where a huge page is 512 MB.
  bool has_too_few_pages(double cells) const {
    return reach_.numa_domains > 1 && page_bytes_ > 0 && pages(cells) >= 1 &&
           pages(cells) < least_pages_per_domain * reach_.numa_domains;
  }

  bool fits_in(double bytes, double cells) const {
    return load_.call_bytes > 0 && load_.call_bytes * cells / load_.cells <= bytes;
  }

  /// The smallest, and of the same kind where a boundary matters.
  std::string suitable_grid() const {
    const bool has_boundary = to_lower(load_.name).starts_with("lam:");
    for (int step = 0;; ++step) {
      const double cells = has_boundary ? 10'000 * std::pow(2, step) : 80 * std::pow(4, step);
      if (cells <= load_.cells || has_too_few_pages(cells) ||
          fits_in(suitable_multiple_of_cache * cache_bytes(), cells))
        continue;
      return has_boundary ? fmt::format("lam:{:.0f}", cells) : fmt::format("R2B{}", step);
    }
  }

  GridLoad load_;
  ThreadReach reach_;
  double page_bytes_;
};

}  // namespace

std::vector<std::string> machine_fit_warnings(const std::vector<Group>& groups, const HostCpu& cpu) {
  std::map<std::string, std::vector<const Group*>> groups_by_grid;
  int most_threads = 1;
  for (const Group& group : groups) {
    if (is_timed_on_a_cpu_grid(group)) groups_by_grid[group.workload.grid].push_back(&group);
    if (group.workload.backend == Backend::cpu && !group.compile_only)
      most_threads = std::max(most_threads, group.workload.threads);
  }
  std::vector<std::string> warnings;
  for (const auto& on_grid : groups_by_grid) {
    std::string warning = GridFit(load_of(on_grid.second), cpu).warning();
    if (!warning.empty()) warnings.push_back(std::move(warning));
  }
  if (most_threads > cpu.quota) {
    warnings.push_back(fmt::format(
        "the control group grants the time of {:.3g} processors, so it will pause {}, which distorts their times",
        cpu.quota, counted(most_threads, "thread")));
  }
  return warnings;
}

}  // namespace stencilbench::inline driver
