// Lets the host's compiler build kernel text. Threads run one after the other, each up to its next barrier.
#pragma once

#include <ucontext.h>

#include "kernel_table.hpp"

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static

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

struct Fiber {
  ucontext_t context;
  bool has_ended;
  char stack[1 << 16];
};
Fiber fibers[1024];
Fiber* current;
ucontext_t scheduler;

/// Returns whether any of the block's threads has come to a barrier.
template <class Thread>
bool run_block_on_fibers(const Thread& thread) {
  static const Thread* work;
  work = &thread;
  const unsigned count = blockDim.x * blockDim.y * blockDim.z;
  for (Fiber* fiber = fibers; fiber != fibers + count; ++fiber) {
    getcontext(&fiber->context);
    fiber->context.uc_stack = {fiber->stack, 0, sizeof fiber->stack};
    fiber->context.uc_link = &scheduler;
    fiber->has_ended = false;
    void (*const start)() = [] { (*work)(), current->has_ended = true; };
    makecontext(&fiber->context, start, 0);
  }
  int rounds = 0;
  for (bool any_waits = true; any_waits; ++rounds) {
    any_waits = false;
    for (unsigned i = 0; i < count; ++i) {
      current = &fibers[i];
      threadIdx = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
      if (!current->has_ended) swapcontext(&scheduler, &current->context);
      any_waits |= !current->has_ended;
    }
  }
  return rounds > 1;
}

template <auto kernel, class... Passed>
void run_threads(Passed... values) {
  // Fibers are slow, so the first block settles whether the others get them.
  bool has_barriers = true;
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z)
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
        if (has_barriers) {
          has_barriers = run_block_on_fibers([&] { kernel(values...); });
          continue;
        }
        for (threadIdx.z = 0; threadIdx.z < blockDim.z; ++threadIdx.z)
          for (threadIdx.y = 0; threadIdx.y < blockDim.y; ++threadIdx.y)
            for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) kernel(values...);
      }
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

namespace sb {
static inline void barrier() { swapcontext(&stand_in::current->context, &stand_in::scheduler); }
}  // namespace sb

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
