// Lets the host's compiler build GPU kernel text, so that the emulator can run it one lane at a time.
#pragma once

#include "lane.hpp"

#define SB_EMULATED
#define __global__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
// One block runs at a time.
#define __shared__ static
#define __syncthreads sb::barrier

#define threadIdx (sb::running->thread)
#define blockIdx (sb::running->block)
#define blockDim (sb::running->block_size)
#define gridDim (sb::running->grid_size)
#define warpSize (static_cast<int>(sb::running->warp_width))

namespace sb {

// NOLINTNEXTLINE(misc-definitions-in-headers): each kernel file is an object of its own
static sb_lane* running = nullptr;

__forceinline__ void touch(const sb_array& array, int64_t offset, unsigned size, bool stores) {
  sb_lane* lane = running;
  if (offset < array.first || offset >= array.end || (stores && array.written[offset]++ != 0))
    lane->fault(lane, &array, offset);
  if (lane->trace == nullptr) return;
  if (lane->trace == lane->trace_end) lane->extend_trace(lane);
  *lane->trace++ = static_cast<uint32_t>((array.address + offset * size) >> sb_line_bits << 1U | (stores ? 1 : 0));
}

template <class T>
struct in {
  const sb_array* array;

  T operator[](int64_t offset) const {
    touch(*array, offset, sizeof(T), false);
    return static_cast<const T*>(array->data)[offset];
  }
};

template <class T>
struct out {
  struct point {
    const sb_array* array;
    int64_t offset;

    operator T() const { return in<T>{array}[offset]; }
    // NOLINTNEXTLINE(misc-unconventional-assign-operator): it stands for a value in memory
    void operator=(T value) const {
      touch(*array, offset, sizeof(T), true);
      static_cast<T*>(array->data)[offset] = value;
    }
    void operator=(const point& other) const { *this = T(other); }  // NOLINT(bugprone-unhandled-self-assignment)
    void operator+=(T value) const { *this = T(*this) + value; }
    void operator-=(T value) const { *this = T(*this) - value; }
    void operator*=(T value) const { *this = T(*this) * value; }
    void operator/=(T value) const { *this = T(*this) / value; }
  };

  const sb_array* array;

  point operator[](int64_t offset) const { return {array, offset}; }
};

inline void barrier() {
  sb_lane* lane = running;
  lane->barrier(lane);
  running = lane;
}

/// What each lane of the warp passes. Warp operations are built on this.
template <class T>
const T* of_all_lanes(const T& mine) {
  static_assert(sizeof(T) <= sb_most_exchanged_bytes);
  sb_lane* lane = running;
  const void* all = lane->exchange(lane, &mine, sizeof mine);
  running = lane;
  return static_cast<const T*>(all);
}

inline double shuffle(double value, int lane) { return of_all_lanes(value)[lane & (warpSize - 1)]; }

template <class T>
struct parameter {
  static T from(const sb_array& array) { return *static_cast<const T*>(array.data); }
};
template <class T>
struct parameter<in<T>> {
  static in<T> from(const sb_array& array) { return {&array}; }
};
template <class T>
struct parameter<out<T>> {
  static out<T> from(const sb_array& array) { return {&array}; }
};
/// A plain pointer works, but is neither checked nor traced.
template <class T>
struct parameter<T*> {
  static T* from(const sb_array& array) { return static_cast<T*>(array.data); }
};

template <unsigned count, class... Parameters>
__forceinline__ void invoke(void (*kernel)(Parameters...), sb_lane* lane, const sb_array* next) {
  static_assert(sizeof...(Parameters) == count, "the kernel's parameters are not those of its launch in bundle.json");
  running = lane;
  // Braces, unlike a call's brackets, evaluate from left to right.
  struct ordered {
    ordered(void (*callee)(Parameters...), Parameters... values) { callee(values...); }
  };
  ordered{kernel, parameter<Parameters>::from(*next++)...};  // NOLINT(bugprone-unused-raii)
}

}  // namespace sb
