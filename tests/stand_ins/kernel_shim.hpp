// Lets the host's compiler build kernel text. Threads run one after the other, so there are no barriers.
#pragma once

#include "kernel_table.hpp"

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)

static stand_in::Dimensions gridDim, blockDim, blockIdx, threadIdx;

namespace stand_in {
// Or the loader would merge the entries of kernels that have the same name in two modules.
namespace {

const Launch* running;
unsigned long long ticks;

template <class T>
constexpr bool is_pointer = false;
template <class T>
constexpr bool is_pointer<T*> = true;

template <class T>
T parameter(int position) {
  T value;
  __builtin_memcpy(&value, running->words + position, sizeof value);
  return value;
}

template <auto kernel, class... Passed>
void run_threads(Passed... values) {
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z)
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x)
        for (threadIdx.z = 0; threadIdx.z < blockDim.z; ++threadIdx.z)
          for (threadIdx.y = 0; threadIdx.y < blockDim.y; ++threadIdx.y)
            for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) kernel(values...);
}

template <auto kernel>
struct Entry;

template <class... Passed, void (*kernel)(Passed...)>
struct Entry<kernel> {
  static_assert(((sizeof(Passed) <= sizeof(unsigned long long)) && ...), "the stand-in takes parameters of one word");
  static constexpr Parameter parameters[] = {{sizeof(Passed), is_pointer<Passed>}..., {0, false}};

  static void run(const Launch& launch) {
    running = &launch;
    gridDim = launch.grid;
    blockDim = launch.block;
    // Braces fix the order in which the parameters are taken.
    struct InOrder {
      explicit InOrder(Passed... values) { run_threads<kernel>(values...); }
    };
    [[maybe_unused]] int position = 0;
    InOrder{parameter<Passed>(position++)...};
  }

  static constexpr Kernel describe(const char* name, unsigned most_threads = 1024, unsigned /*least_resident*/ = 0) {
    return {name, most_threads, parameters, run};
  }
};

}  // namespace
}  // namespace stand_in

/// Each look at the clock takes a microsecond.
static inline unsigned long long wall_clock64() { return stand_in::ticks += stand_in::running->ticks_per_microsecond; }
static inline long long clock64() { return static_cast<double>(stand_in::ticks) * stand_in::running->cycles_per_tick; }

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
void atomicAdd(T* address, T value) {
  *address += value;
}
