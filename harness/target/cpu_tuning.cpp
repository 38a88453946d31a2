#include "target/cpu_tuning.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <array>

#include "target/libraries.hpp"

namespace stencilbench::inline target {
namespace {

struct TunedFamily {
  std::string_view vendor;
  int family;
  CpuTuning tuning;
};

constexpr std::array tuned_families = {
    // Zen 5
    TunedFamily{"AuthenticAMD", 0x1A, {.prefetch_cache_level = 1, .prefetch_window = 16384}},
};

CpuTuning identify_host_tuning() {
#if defined(__x86_64__)
  std::array<unsigned, 3> vendor{};
  unsigned signature = 0;
  unsigned unused = 0;
  __cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
  __cpuid(1, signature, unused, unused, unused);
  const unsigned base_family = signature >> 8 & 0xF;
  const unsigned family = base_family + (base_family == 0xF ? signature >> 20 & 0xFF : 0);
  return cpu_tuning_for({reinterpret_cast<const char*>(vendor.data()), sizeof vendor}, static_cast<int>(family));
#else
  return {};
#endif
}

}  // namespace

CpuTuning cpu_tuning_for(std::string_view vendor, int family) {
  for (const TunedFamily& row : tuned_families) {
    if (row.vendor == vendor && row.family == family) return row.tuning;
  }
  return {};
}

CpuTuning host_cpu_tuning() {
  static const CpuTuning tuning = [] {
    CpuTuning found = identify_host_tuning();
    found.has_vector_math = host_has_library(vector_math_library);
    return found;
  }();
  return tuning;
}

RegisterBlock register_block_for(const VectorUnit& unit) {
  return unit.registers >= 32 ? RegisterBlock{5, 5} : RegisterBlock{4, 3};
}

}  // namespace stencilbench::inline target
