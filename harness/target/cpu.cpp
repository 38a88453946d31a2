#include "target/cpu.hpp"

#include <hwloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <memory>
#include <set>

#include "support/control_groups.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline target {
namespace {

/// Widest first.
const std::vector<VectorUnit>& vector_units() {
  static const std::vector<VectorUnit> units = {
      {"avx512", 8, 32}, {"avx2", 4, 16}, {"sse2", 2, 16}, {"neon", 2, 32}, {"generic", 2, 16}};
  return units;
}

/// The first processor's entries in /proc/cpuinfo.
std::map<std::string, std::string> processor_facts(const std::string& root) {
  std::map<std::string, std::string> facts;
  std::ifstream file(root + "/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos) facts.emplace(trim(line.substr(0, colon)), trim(line.substr(colon + 1)));
  }
  return facts;
}

/// Arm processors give only numbers.
std::string readable_model(const std::string& model) {
  static const std::map<std::string, std::string> names = {{"CPU 0x410xd0c", "Neoverse N1"},
                                                           {"CPU 0x410xd40", "Neoverse V1"},
                                                           {"CPU 0x410xd49", "Neoverse N2"},
                                                           {"CPU 0x410xd4f", "Neoverse V2"},
                                                           {"CPU 0x460x001", "A64FX"}};
  return names.contains(model) ? names.at(model) : model;
}

void list_processors(hwloc_topology_t topology, HostCpu& cpu) {
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> allowed(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_PROCESS) != 0) hwloc_bitmap_fill(allowed.get());
  std::vector<int> siblings;
  hwloc_obj_t last_core = nullptr;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit)) != nullptr;) {
    if (hwloc_bitmap_isset(allowed.get(), unit->os_index) == 0) continue;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    (core != nullptr && core == last_core ? siblings : cpu.processors).push_back(static_cast<int>(unit->os_index));
    last_core = core;
  }
  if (cpu.processors.empty()) fail("cannot find a processor to run on");
  cpu.usable_cores = static_cast<int>(cpu.processors.size());
  cpu.processors.insert(cpu.processors.end(), siblings.begin(), siblings.end());
}

std::int64_t total_cache_bytes(hwloc_topology_t topology) {
  std::int64_t bytes = 0;
  for (const hwloc_obj_type_t level : {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE}) {
    for (hwloc_obj_t cache = nullptr; (cache = hwloc_get_next_obj_by_type(topology, level, cache)) != nullptr;) {
      bytes += static_cast<std::int64_t>(cache->attr->cache.size);
    }
  }
  return bytes;
}

std::vector<ThreadReach> reach_of(hwloc_topology_t topology, const std::vector<int>& processors) {
  std::vector<ThreadReach> reach;
  std::set<hwloc_obj_t> caches;
  std::set<int> domains;
  std::int64_t cache_bytes = 0;
  for (const int processor : processors) {
    hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology, processor);
    // The first only: the memory of a GPU may be listed as further nodes of the same processors.
    domains.insert(hwloc_bitmap_first(unit->nodeset));
    for (hwloc_obj_t above = unit->parent; above != nullptr; above = above->parent) {
      if (hwloc_obj_type_is_dcache(above->type) != 0 && caches.insert(above).second)
        cache_bytes += static_cast<std::int64_t>(above->attr->cache.size);
    }
    reach.push_back({static_cast<int>(domains.size()), cache_bytes});
  }
  return reach;
}

std::int64_t transparent_huge_page_bytes(const std::string& root) {
  const std::string folder = root + "/sys/kernel/mm/transparent_hugepage/";
  std::string modes;
  std::getline(std::ifstream(folder + "enabled"), modes);
  std::int64_t bytes = 0;
  if (modes.find("[never]") == std::string::npos) std::ifstream(folder + "hpage_pmd_size") >> bytes;
  return bytes;
}

/// A team that needs more time than the quota grants is paused in the middle of a timing, so its size is rounded down.
void apply_quota(double quota, HostCpu& cpu) {
  cpu.quota = quota;
  cpu.usable_cores = static_cast<int>(std::clamp<double>(std::floor(quota), 1, cpu.usable_cores));
  cpu.parallel_jobs = static_cast<int>(std::min<double>(std::ceil(quota), cpu.processors.size()));
}

}  // namespace

HostCpu inspect_host(const std::string& root) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) fail("cannot read the processor topology");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  // The fingerprint describes the whole machine, whichever part of it a batch system grants.
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (hwloc_topology_load(topology) != 0) fail("cannot read the processor topology");

  HostCpu cpu;
  auto facts = processor_facts(root);
  cpu.model =
      facts.contains("model name") ? facts["model name"] : "CPU " + facts["CPU implementer"] + facts["CPU part"];
  const std::string stepping = join({cpu.model, facts["cpu family"], facts["model"], facts["CPU part"]}, "/");
  cpu.identity = stepping + facts["flags"] + facts["Features"];
  list_processors(topology, cpu);
  apply_quota(control_group_cpu_quota(root), cpu);
  cpu.reach = reach_of(topology, cpu.processors);
  cpu.huge_page_bytes = transparent_huge_page_bytes(root);
  cpu.cache_bytes = total_cache_bytes(topology);

  // The kernel reserves a little memory that differs from boot to boot, so only the power of two counts.
  const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const int cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
  cpu.fingerprint = Hasher()
                        .add(stepping)
                        .add(cores)
                        .add(cpu.cache_bytes)
                        .add(std::lround(std::ceil(std::log2(memory))))
                        .digest()
                        .hex(12);
  cpu.description = fmt::format("{}, {}, {}, {} of cache", readable_model(cpu.model), counted(cores, "core"),
                                host_vector_unit().name, format_bytes(static_cast<double>(cpu.cache_bytes)));
  return cpu;
}

VectorUnit vector_unit_named(const std::string& name) {
  std::vector<std::string> names;
  for (const VectorUnit& unit : vector_units()) names.push_back(unit.name);
  require_choice("vector unit", name, names);
  return vector_units()[std::find(names.begin(), names.end(), name) - names.begin()];
}

VectorUnit host_vector_unit() {
  return *std::find_if(vector_units().begin(), vector_units().end(),
                       [](const VectorUnit& unit) { return host_supports(unit.name); });
}

bool host_supports(const std::string& vector_unit) {
#if defined(__x86_64__)
  if (vector_unit == "avx512") return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
  if (vector_unit == "avx2") return __builtin_cpu_supports("avx2") != 0;
  if (vector_unit == "sse2") return true;
#elif defined(__aarch64__)
  if (vector_unit == "neon") return true;
#endif
  return vector_unit == "generic";
}

const HostCpu& host_cpu() {
  static const HostCpu cpu = inspect_host("/");
  return cpu;
}

bool pin_this_thread(int processor) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(processor, &only);
  return sched_setaffinity(0, sizeof only, &only) == 0;
}

}  // namespace stencilbench::inline target
