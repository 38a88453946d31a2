// What a reference needs besides its loops: its arguments by name, indexed in the same way in every layout.
// References are compiled at run time, so this header includes nothing that is slow to parse.
#pragma once

#include <stdio.h>

#include "stencilbench_abi.h"

// Device code can call a function that is not an `acc routine` only if the call is inlined.
#define SB_INLINE [[gnu::always_inline]] inline

namespace stencilbench::references {

/// A CPU keeps the levels of a column contiguous, and a GPU the elements of a level.
#ifdef SB_LEVELS_CONTIGUOUS
constexpr bool levels_contiguous = true;
#else
constexpr bool levels_contiguous = false;
#endif

/// The entry of a neighbour table that stands for no neighbour.
constexpr int skip_value = -1;

template <typename T>
SB_INLINE T min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
SB_INLINE T max(T a, T b) {
  return a < b ? b : a;
}

SB_INLINE double square(double x) { return x * x; }

// These two are templates so that they give way to <cmath> in a reference that includes it.
template <typename Real>
SB_INLINE Real abs(Real x) {
  return __builtin_fabs(x);
}

template <typename Real>
SB_INLINE Real sqrt(Real x) {
  return __builtin_sqrt(x);
}

/// A value of a field of type half, to be read as a float. Unlike those of _Float16, GCC vectorises this conversion.
struct Half {
  uint16_t bits;

  SB_INLINE operator float() const {
    const uint32_t word = bits;
    const uint32_t moved =
        (word & 0x8000U) << 16U | (word & 0x7FFFU) << 13U | ((word & 0x7C00U) == 0x7C00U ? 0x70000000U : 0);
    // The exponent has a float's place now, but still a half's bias.
    return __builtin_bit_cast(float, moved) * 0x1p112F;
  }
};

/// The elements or levels [begin, end), with begin <= end.
struct Range {
  int begin;
  int end;

  /// The part with index >= bound.
  Range from(int bound) const { return {clamp(bound), end}; }
  /// The part with index < bound.
  Range below(int bound) const { return {begin, clamp(bound)}; }
  /// The levels that a formula with k and k-1 reads, where they exist.
  Range with_level_above() const { return empty() ? *this : Range{max(begin - 1, 0), end}; }

  bool empty() const { return begin == end; }
  bool contains(int index) const { return begin <= index && index < end; }
  int clamp(int bound) const { return min(max(bound, begin), end); }
};

/// An argument's memory. The stride that the layout fixes at 1 is a compile-time constant.
/// On a GPU the values are resident, so `copyin` of an accessor sends only these four words.
template <typename T>
struct Strided {
  T* data;
  int64_t element_stride;
  int64_t slot_stride;
  int64_t level_stride;

  SB_INLINE T& at(int element, int slot, int level) const {
    return levels_contiguous ? (data + element * element_stride + slot * slot_stride)[level]
                             : (data + level * level_stride + slot * slot_stride)[element];
  }
};

/// A field with levels: x(e, k), or x(e, j, k) if it also has slots.
template <typename T>
struct Field {
  Strided<T> memory;

  SB_INLINE T& operator()(int element, int level) const { return memory.at(element, 0, level); }
  SB_INLINE T& operator()(int element, int slot, int level) const { return memory.at(element, slot, level); }
};

/// One value an element: x(e).
template <typename T>
struct PerElement {
  Strided<T> memory;

  SB_INLINE T& operator()(int element) const { return memory.at(element, 0, 0); }
};

/// One value a level: x(k).
template <typename T>
struct PerLevel {
  Strided<T> memory;

  SB_INLINE T& operator()(int level) const { return memory.at(0, 0, level); }
};

/// A copy of the slots of one element, to be taken outside the level loop.
template <typename T, int Width>
struct Row {
  T values[Width];

  SB_INLINE T operator[](int slot) const { return values[slot]; }
};

/// One value a slot, as in a neighbour table or its coefficients: x(e, j), or x.row(e)[j].
template <typename T, int Width>
struct PerSlot {
  Strided<T> memory;

  SB_INLINE T& operator()(int element, int slot) const { return memory.at(element, slot, 0); }

  SB_INLINE Row<T, Width> row(int element) const {
    Row<T, Width> copy;
#pragma GCC unroll 16
    for (int j = 0; j < Width; ++j) copy.values[j] = (*this)(element, j);
    return copy;
  }
};

template <int Width>
using Table = PerSlot<int32_t, Width>;

/// sum_j(coefficients[e,j] * x[table[e,j],k]) at one element e, without the terms of skipped slots.
/// Make it outside the level loop, and call it with x and k inside.
///
/// A skipped slot repeats a neighbour that exists, with weight 0. So the level loop has no branch, and reads nothing
/// that the sum does not need. (If no neighbour exists, it reads element 0.)
template <int Width>
class NeighbourSum {
 public:
  SB_INLINE NeighbourSum(const Table<Width>& table, const PerSlot<double, Width>& coefficients, int element)
      : neighbours_(table.row(element)), weights_(coefficients.row(element)) {
    leave_out_skipped_slots();
  }

  /// The plain sum, with every coefficient 1.
  SB_INLINE NeighbourSum(const Table<Width>& table, int element) : neighbours_(table.row(element)) {
#pragma GCC unroll 16
    for (double& weight : weights_.values) weight = 1;
    leave_out_skipped_slots();
  }

  SB_INLINE double operator()(const Field<double>& x, int level) const {
    double sum = weights_[0] * x(neighbours_[0], level);
#pragma GCC unroll 16
    for (int j = 1; j < Width; ++j) sum += weights_[j] * x(neighbours_[j], level);
    return sum;
  }

 private:
  SB_INLINE void leave_out_skipped_slots() {
    int existing = 0;
#pragma GCC unroll 16
    for (int j = 0; j < Width; ++j) existing = max(existing, neighbours_[j]);
#pragma GCC unroll 16
    for (int j = 0; j < Width; ++j) {
      if (neighbours_[j] == skip_value) {
        neighbours_.values[j] = existing;
        weights_.values[j] = 0;
      }
    }
  }

  Row<int32_t, Width> neighbours_;
  Row<double, Width> weights_;
};

/// Finds the arguments of a call by name. An unknown name is reported on stderr and aborts the process.
/// T is double, int32_t, or uint8_t for a bool. Scalars are read on the host.
class Arguments {
 public:
  explicit Arguments(const sb_call* call) : call_(call) {}

  template <typename T = double>
  Field<T> field(const char* name) const {
    return {memory<T>(name)};
  }

  template <typename T = double>
  PerElement<T> per_element(const char* name) const {
    return {memory<T>(name)};
  }

  template <typename T = double>
  PerLevel<T> per_level(const char* name) const {
    return {memory<T>(name)};
  }

  template <int Width, typename T = double>
  PerSlot<T, Width> per_slot(const char* name) const {
    return {memory<T>(name)};
  }

  template <int Width>
  Table<Width> table(const char* name) const {
    return per_slot<Width, int32_t>(name);
  }

  template <typename T = double>
  T scalar(const char* name) const {
    return *memory<T>(name).data;
  }

  int integer(const char* name) const { return scalar<int32_t>(name); }

  /// The two sides of the domain.
  Range horizontal() const { return {integer("horizontal_start"), integer("horizontal_end")}; }
  Range vertical() const { return {integer("vertical_start"), integer("vertical_end")}; }

  Range all_cells() const { return {0, integer("num_cells")}; }
  Range all_edges() const { return {0, integer("num_edges")}; }
  Range all_vertices() const { return {0, integer("num_vertices")}; }

 private:
  template <typename T>
  Strided<T> memory(const char* name) const {
    const sb_argument& argument = find(name);
    return {static_cast<T*>(argument.data), argument.element_stride, argument.slot_stride, argument.level_stride};
  }

  // Not inlined: a copy of the search for every argument would only add to the compile time.
  [[gnu::noinline]] const sb_argument& find(const char* name) const {
    for (int i = 0; i < call_->argument_count; ++i) {
      const sb_argument& argument = call_->arguments[i];
      if (argument.name[0] == name[0] && __builtin_strcmp(argument.name, name) == 0) return argument;
    }
    fprintf(stderr, "the reference asks for '%s', which is not an argument, a table or a declared temporary\n", name);
    __builtin_abort();
  }

  const sb_call* call_;
};

}  // namespace stencilbench::references
