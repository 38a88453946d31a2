// Lets the host's compiler build GPU kernel text, so that the emulator can run it one lane at a time.
#pragma once

#include "half.hpp"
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
  if (lane->first_array == nullptr && array.is_on_elements) {
    lane->first_array = &array;
    lane->first_offset = offset;
  }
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

/// In shared memory.
template <class T, int size>
struct tile {
  T values[size];

  T& operator[](int64_t offset) {
    if (offset < 0 || offset >= size) running->reject(running, "uses an offset outside a tile in shared memory");
    return values[offset];
  }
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

// Matrix instructions, each from its vendor's description of which lane holds what.

template <class T, int size>
struct operands {
  T a[size], b[size];
};

template <class T, int size>
const operands<T, size>* operands_of_all_lanes(const T (&a)[size], const T (&b)[size], int lanes) {
  if (warpSize != lanes) running->reject(running, "uses a matrix instruction for another warp width");
  operands<T, size> mine;
  __builtin_memcpy(mine.a, a, sizeof a);
  __builtin_memcpy(mine.b, b, sizeof b);
  return of_all_lanes(mine);
}

inline unsigned lane_in_warp() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}

/// RDNA3: lane r holds row r of A and column r of B, and lane r + 16 must hold the same. Register n of a lane has the
/// result in its column, in row 2n for the lower half-wave and row 2n + 1 for the upper.
template <class Sum, int size>
void rdna3_wmma(const half (&a)[16], const half (&b)[16], Sum (&c)[size]) {
  const auto* all = operands_of_all_lanes(a, b, 32);
  const unsigned lane = lane_in_warp();
  if (__builtin_memcmp(&all[lane], &all[lane ^ 16U], sizeof *all) != 0)
    running->reject(running, "holds other inputs for WMMA than its twin in the other half-wave");
  float column[16];
  for (int k = 0; k < 16; ++k) column[k] = static_cast<float>(b[k]);
  for (unsigned n = 0; n < 8; ++n) {
    // With halves, a register's low 16 bits hold the result.
    Sum& result = c[n * size / 8];
    auto sum = static_cast<float>(result);
    for (int k = 0; k < 16; ++k) sum += static_cast<float>(all[2 * n + (lane >> 4U)].a[k]) * column[k];
    result = sum;
  }
}
inline void wmma_f32(const half (&a)[16], const half (&b)[16], float (&c)[8]) { rdna3_wmma(a, b, c); }
inline void wmma_f16(const half (&a)[16], const half (&b)[16], half (&c)[16]) { rdna3_wmma(a, b, c); }

/// CDNA: the kth group of 16 lanes holds column k of A and row k of B. A lane's results are four rows apart.
inline void mfma_f64(const double (&a)[1], const double (&b)[1], double (&c)[4]) {
  const auto* all = operands_of_all_lanes(a, b, 64);
  const unsigned group = lane_in_warp() >> 4U;
  const unsigned column = lane_in_warp() & 15U;
  for (unsigned n = 0; n < 4; ++n) {
    for (unsigned k = 0; k < 4; ++k) c[n] += all[16 * k + group + 4 * n].a[0] * all[16 * k + column].b[0];
  }
}

/// NVIDIA m8n8k4: the gth group of 4 lanes holds row g of A, column g of B, and row g of the result, two to a lane.
inline void mma_f64(const double (&a)[1], const double (&b)[1], double (&c)[2]) {
  const auto* all = operands_of_all_lanes(a, b, 32);
  const unsigned group = lane_in_warp() >> 2U;
  const unsigned first_column = (lane_in_warp() & 3U) * 2;
  for (unsigned n = 0; n < 2; ++n) {
    for (unsigned k = 0; k < 4; ++k) c[n] += all[4 * group + k].a[0] * all[4 * (first_column + n) + k].b[0];
  }
}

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
