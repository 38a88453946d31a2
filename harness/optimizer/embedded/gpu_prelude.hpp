// Types and helpers for generated CUDA and HIP kernels. It includes nothing, as run-time compilers have no headers.
#pragma once

#define SB_DEVICE __device__ __forceinline__

#if defined(__CUDACC__) || defined(__HIP__)
#define SB_LIBRARY(name) ::name
#else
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

/// The values from one level or slot to the next, for this many elements.
SB_DEVICE int pitch(int elements) { return (elements + 32) & ~31; }

// Blocks

/// The order in which the hardware starts blocks, and deals them to its chiplets.
SB_DEVICE unsigned linear_block() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }

struct range {
  int begin, end;

  SB_DEVICE unsigned tiles(unsigned size) const { return end > begin ? (end - begin + size - 1) / size : 0; }
};

/// The blocks [first, end) of a launch, in rows of `across`.
struct region {
  unsigned first, across, end;

  SB_DEVICE region(unsigned first_block, unsigned columns, unsigned rows)
      : first(first_block), across(columns), end(first_block + columns * rows) {}
};

// Arithmetic. Indices have 32 bits, and anything computed from them 64.

SB_DEVICE long long wide(long long x) { return x; }
SB_DEVICE double real(long long x) { return static_cast<double>(x); }

template <class A, class B>
SB_DEVICE auto min(A a, B b) {
  return a < b ? a : b;
}
template <class A, class B>
SB_DEVICE auto max(A a, B b) {
  return a > b ? a : b;
}
SB_DEVICE long long abs(long long x) { return max(x, -x); }
SB_DEVICE int bound(long long x) { return static_cast<int>(max(min(x, 2147483646), -1)); }
SB_DEVICE double fmin(double a, double b) { return min(a, b); }
SB_DEVICE double fmax(double a, double b) { return max(a, b); }
SB_DEVICE double pow(double x, double y) { return SB_LIBRARY(pow)(x, y); }

#define SB_MATH(name) \
  SB_DEVICE double name(double x) { return SB_LIBRARY(name)(x); }
SB_MATH(fabs)
SB_MATH(sqrt)
SB_MATH(exp)
SB_MATH(log)
SB_MATH(sin)
SB_MATH(cos)
SB_MATH(tanh)

/// For infinities and NaN, which have no literal.
SB_DEVICE double with_bits(unsigned long long bits) {
  union {
    unsigned long long bits;
    double value;
  } both = {bits};
  return both.value;
}

}  // namespace sb
