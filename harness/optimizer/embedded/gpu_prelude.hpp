// Types and helpers for generated CUDA and HIP kernels. It includes no system header, as run-time compilers have none.
#pragma once

#include "layout.hpp"

#define SB_DEVICE __device__ __forceinline__

#if defined(__CUDACC__) || defined(__HIP__)
#define SB_LIBRARY(name) ::name
#else
#include "half.hpp"
#define SB_LIBRARY(name) __builtin_##name
#endif

namespace sb {

// The emulator has its own versions of these, which check every access and can suspend a lane.
#if !defined(SB_EMULATED)
/// Constant and unaliased, so the compiler loads it through the read-only path.
template <class T>
using in = const T* __restrict__;
template <class T>
using out = T* __restrict__;
template <class T, int size>
using tile = T[size];
#endif

#if defined(__CUDACC__) || defined(__HIP__)
/// Waits for all threads of the block.
SB_DEVICE void barrier() { __syncthreads(); }

/// The value that another lane of the warp has. Every lane must take part.
SB_DEVICE double shuffle(double value, int lane) {
#if defined(__HIP__)
  return __shfl(value, lane);
#else
  return __shfl_sync(0xFFFFFFFF, value, lane);
#endif
}
#endif

// A half is computed as a float.
#if defined(__HIP__)
using half = _Float16;
#elif defined(__CUDACC__)
struct half {
  unsigned short bits;
};
#endif

#if defined(__CUDACC__) && !defined(__HIP__)
SB_DEVICE float widen(half x) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(x.bits));
  return value;
}
SB_DEVICE half narrow(double x) {
  half value;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(value.bits) : "d"(x));
  return value;
}
#else
SB_DEVICE float widen(half x) { return static_cast<float>(x); }
SB_DEVICE half narrow(double x) { return static_cast<half>(x); }
#endif
SB_DEVICE float as_float(double x) { return static_cast<float>(x); }
SB_DEVICE float as_half(double x) { return widen(narrow(x)); }

// Matrix instructions: c += a*b, over a whole warp. Each array is one lane's part of a fragment.

#if defined(__gfx1100__)
template <class T, int size>
using packed = T __attribute__((ext_vector_type(size)));

template <class T, int size>
SB_DEVICE packed<T, size> pack(const T (&values)[size]) {
  packed<T, size> all;
  for (int i = 0; i < size; ++i) all[i] = values[i];
  return all;
}
SB_DEVICE void wmma_f32(const half (&a)[16], const half (&b)[16], float (&c)[8]) {
  const auto sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(pack(a), pack(b), pack(c));
  for (int i = 0; i < 8; ++i) c[i] = sums[i];
}
SB_DEVICE void wmma_f16(const half (&a)[16], const half (&b)[16], half (&c)[16]) {
  const auto sums = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(pack(a), pack(b), pack(c), false);
  for (int i = 0; i < 16; ++i) c[i] = sums[i];
}
#elif defined(__gfx90a__) || defined(__gfx942__)
SB_DEVICE void mfma_f64(const double (&a)[1], const double (&b)[1], double (&c)[4]) {
  using four = double __attribute__((ext_vector_type(4)));
  const four sums = __builtin_amdgcn_mfma_f64_16x16x4f64(a[0], b[0], four{c[0], c[1], c[2], c[3]}, 0, 0, 0);
  for (int i = 0; i < 4; ++i) c[i] = sums[i];
}
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
SB_DEVICE void mma_f64(const double (&a)[1], const double (&b)[1], double (&c)[2]) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(a[0]), "d"(b[0]));
}
#endif

/// The values from one level or slot to the next, for this many elements.
SB_DEVICE int pitch(int elements) { return SB_PADDED(elements); }

// Blocks

/// The order in which the hardware starts blocks, and deals them to its chiplets.
SB_DEVICE unsigned linear_block() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }

struct range {
  int begin, end;

  SB_DEVICE unsigned tiles(unsigned size) const { return end > begin ? (end - begin + size - 1) / size : 0; }
};

/// The blocks [first, end) of a launch, which are `across` times `down`.
struct region {
  unsigned first, across, down, end;

  SB_DEVICE region(unsigned first_block, unsigned columns, unsigned rows)
      : first(first_block), across(columns), down(rows), end(first_block + columns * rows) {}
};

// Arithmetic. Indices have 32 bits, and anything computed from them 64.

SB_DEVICE long long wide(long long x) { return x; }
template <class Number>
SB_DEVICE double real(Number x) {
  return static_cast<double>(x);
}

template <class A, class B>
SB_DEVICE auto min(A a, B b) {
  return a < b ? a : b;
}
template <class A, class B>
SB_DEVICE auto max(A a, B b) {
  return a > b ? a : b;
}
SB_DEVICE long long abs(long long x) { return max(x, -x); }
/// No field reaches the upper limit, and a thread's index can be added to it.
SB_DEVICE int bound(long long x) { return static_cast<int>(max(min(x, 2147483647 - (1 << 20)), -1)); }
SB_DEVICE double fmin(double a, double b) { return min(a, b); }
SB_DEVICE float fmin(float a, float b) { return min(a, b); }
SB_DEVICE double fmax(double a, double b) { return max(a, b); }
SB_DEVICE float fmax(float a, float b) { return max(a, b); }

#define SB_MATH_1(name)                                           \
  SB_DEVICE double name(double x) { return SB_LIBRARY(name)(x); } \
  SB_DEVICE float name(float x) { return SB_LIBRARY(name##f)(x); }
#define SB_MATH_2(name)                                                        \
  SB_DEVICE double name(double x, double y) { return SB_LIBRARY(name)(x, y); } \
  SB_DEVICE float name(float x, float y) { return SB_LIBRARY(name##f)(x, y); }
// more_math.hpp tells apart two kinds of function, which are alike here.
#define SB_PLAIN_MATH(arity, name) SB_MATH_##arity(name)
#define SB_LATER_VECTOR_MATH SB_PLAIN_MATH
SB_MATH_1(fabs)
SB_MATH_1(sqrt)
SB_MATH_1(exp)
SB_MATH_1(log)
SB_MATH_1(sin)
SB_MATH_1(cos)
SB_MATH_1(tanh)
SB_MATH_2(pow)

/// For infinities and NaN, which have no literal.
SB_DEVICE double with_bits(unsigned long long bits) {
  union {
    unsigned long long bits;
    double value;
  } both = {bits};
  return both.value;
}

}  // namespace sb
