#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace stencilbench::inline target {

/// What the optimizer needs to know of a CPU.
struct VectorUnit {
  /// "avx512", "avx2", "sse2", "neon", or "generic" for any other CPU.
  std::string name;
  /// Doubles in a vector.
  int lanes = 2;
  int registers = 16;
};

/// Throws a UserError for an unknown name.
VectorUnit vector_unit_named(const std::string& name);
/// The widest unit of this CPU.
VectorUnit host_vector_unit();
bool host_supports(const std::string& vector_unit);

/// The part of the machine that a team of threads uses.
struct ThreadReach {
  int numa_domains = 1;
  std::int64_t cache_bytes = 0;
};

struct HostCpu {
  std::string model;
  /// The model and its feature flags, which together decide what -march=native means.
  std::string identity;
  /// The processors that this process may use: one for each core first, then their hardware threads.
  std::vector<int> processors;
  /// Entry i is for threads on the first i + 1 of those processors.
  std::vector<ThreadReach> reach;
  /// How many processors' time the control groups grant.
  double quota = std::numeric_limits<double>::infinity();
  /// The cores that this process may use and that its quota keeps busy, and so the default thread count.
  int usable_cores = 1;
  /// How many compilers are worth running at once.
  int parallel_jobs = 1;
  /// 0 if the system gives no transparent huge pages.
  std::int64_t huge_page_bytes = 0;
  /// The sum of all caches.
  std::int64_t cache_bytes = 0;
  /// Hashes the model, cores, caches and memory, and no host name: equal nodes of a cluster share it.
  std::string fingerprint;
  std::string description;
};

/// `root` holds proc/ and sys/. The topology comes from hwloc.
HostCpu inspect_host(const std::string& root);

/// As it was at the first call, before any thread was pinned.
const HostCpu& host_cpu();

/// Binds the calling thread to one processor. Returns false where the system forbids it.
bool pin_this_thread(int processor);

}  // namespace stencilbench::inline target
