// What a reference needs besides its formulas: its arguments by name, indexed in the same way in every layout, and
// loop nests with ICON's directives for CPUs and GPUs.
// References are compiled at run time, so this header includes nothing that is slow to parse.
#pragma once

#include <stdio.h>
#ifdef _OPENACC
#include <openacc.h>
#endif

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

/// In the value's own type.
template <typename Real>
SB_INLINE Real squared(Real x) {
  return x * x;
}

// These two are templates so that they give way to <cmath> in a reference that includes it.
template <typename Real>
SB_INLINE Real abs(Real x) {
  return __builtin_fabs(x);
}

template <typename Real>
SB_INLINE Real sqrt(Real x) {
  return __builtin_sqrt(x);
}

template <>
SB_INLINE float abs(float x) {
  return __builtin_fabsf(x);
}

template <>
SB_INLINE float sqrt(float x) {
  return __builtin_sqrtf(x);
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
  SB_INLINE Range from(int bound) const { return {clamp(bound), end}; }
  /// The part with index < bound.
  SB_INLINE Range below(int bound) const { return {begin, clamp(bound)}; }
  /// The part that is also in `other`.
  SB_INLINE Range within(Range other) const { return from(other.begin).below(other.end); }
  /// The levels that a formula with k and k-1 reads, where they exist.
  SB_INLINE Range with_level_above() const { return empty() ? *this : Range{max(begin - 1, 0), end}; }

  SB_INLINE int size() const { return end - begin; }
  SB_INLINE bool empty() const { return begin == end; }
  SB_INLINE bool contains(int index) const { return begin <= index && index < end; }
  SB_INLINE int clamp(int bound) const { return min(max(bound, begin), end); }
};

/// An argument's memory. The stride that the layout fixes at 1 is a compile-time constant.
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
///
/// The sum has the wider of the types of the coefficients and of x.
template <int Width, typename Weight = double>
class NeighbourSum {
 public:
  SB_INLINE NeighbourSum(const Table<Width>& table, const PerSlot<Weight, Width>& coefficients, int element)
      : neighbours_(table.row(element)), weights_(coefficients.row(element)) {
    leave_out_skipped_slots();
  }

  /// The plain sum, with every coefficient 1.
  SB_INLINE NeighbourSum(const Table<Width>& table, int element) : neighbours_(table.row(element)) {
#pragma GCC unroll 16
    for (Weight& weight : weights_.values) weight = 1;
    leave_out_skipped_slots();
  }

  template <typename T = double>
  SB_INLINE auto operator()(const Field<T>& x, int level) const {
    auto sum = weights_[0] * x(neighbours_[0], level);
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
  Row<Weight, Width> weights_;
};

/// Finds the arguments of a call by name. An unknown name is reported on stderr and aborts the process.
/// T is double, float, Half, int32_t, or uint8_t for a bool. Scalars are read on the host, and a floating one as a
/// double.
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

// Loop nests. Their namespace keeps these names from clashing with those of a reference that has its own directives.
namespace stencilbench::nests {

using references::Field;
using references::Range;

/// Marks a lambda that is the body of a nest, or that one calls. Capture by value: a GPU cannot read the host's stack.
#define SB_BODY __attribute__((always_inline))

/// A declared temporary, used for values of a type that may be narrower than double.
template <typename T>
Field<T> temporary(const references::Arguments& args, const char* name) {
  Field<T> field = args.field<T>(name);
  (references::levels_contiguous ? field.memory.element_stride : field.memory.level_stride) *= 8 / sizeof(T);
  return field;
}

#ifdef SB_LEVELS_CONTIGUOUS

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
/// The vector loop of a body. `column` is the body's levels, or a part of them.
#define SB_FOR_LEVELS(k, column) \
  if (const auto sb_levels = (column); true) _Pragma("omp simd") for (int k = sb_levels.begin; k < sb_levels.end; ++k)

/// Declares the field `name` for one block and the levels below `levels.end`, on the thread's stack. It is not set.
#define SB_BLOCK_TEMPORARY(T, name, args, block, levels)                                         \
  const int name##_stride = (levels).end / 8 * 8 + 8;                                            \
  T name##_values[stencilbench::nests::block_size * name##_stride] __attribute__((aligned(64))); \
  const stencilbench::nests::BlockField<T> name { name##_values, (block).begin, name##_stride }
// NOLINTEND(bugprone-macro-parentheses)

/// ICON's nproma on a CPU.
constexpr int block_size = 32;

template <typename T>
struct BlockField {
  T* data;
  int first_element;
  int64_t element_stride;

  SB_INLINE T& operator()(int element, int level) const {
    return (data + (element - first_element) * element_stride)[level];
  }
};

/// One sweep: shares the blocks of `elements` among the threads, and calls work(block) for each.
template <typename Work>
void for_blocks(Range elements, Work work) {
  if (elements.empty()) return;
#pragma omp parallel for schedule(static) firstprivate(work)
  for (int first = elements.begin; first < elements.end; first += block_size) {
    work(elements.within({first, first + block_size}));
  }
}

/// One nest: calls body(element, column), where `column` is all of `levels` on a CPU and one of them on a GPU.
/// So a body must not read what it writes on another level.
template <int TileLevels = 4, typename Body>
SB_INLINE void for_columns(Range block, Range levels, const Body& body) {
  if (levels.empty()) return;
  for (int element = block.begin; element < block.end; ++element) body(element, levels);
}

/// A nest on only those levels where is_wanted(level) holds.
template <typename Condition, typename Body>
SB_INLINE void for_columns_where(Range block, Range levels, const Condition& is_wanted, const Body& body) {
  for (int first = levels.begin; first < levels.end; ++first) {
    if (!is_wanted(first)) continue;
    int end = first + 1;
    while (end < levels.end && is_wanted(end)) ++end;
    for_columns(block, {first, end}, body);
    first = end;
  }
}

/// For code that needs the results of queued nests. Only a GPU has any, and a call may end without waiting for them.
inline void wait_for_nests() {}

#else

#define SB_FOR_LEVELS(k, column) if (const int k = (column).begin; !(column).empty())
#define SB_BLOCK_TEMPORARY(T, name, args, block, levels) \
  const auto name = stencilbench::nests::temporary<T>(args, #name)

constexpr int threads_per_gang = 128;

inline void wait_for_nests() {
#pragma acc wait(1)
}

/// Keeps `value` on the device in `resident`, as ICON's array descriptors are kept. It is sent only if it has changed.
template <typename Value, size_t Words>
void keep_on_device(uint64_t (&resident)[Words], Value value) {
#if !defined(__NVCOMPILER) && __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&value);
#endif
  if (__builtin_memcmp(resident, &value, sizeof value) == 0) return;
  wait_for_nests();  // An earlier launch may still be reading the old value.
  __builtin_memcpy(resident, &value, sizeof value);
#ifdef _OPENACC
#ifdef __NVCOMPILER
  if (!acc_is_present(resident, sizeof resident)) acc_create(resident, sizeof resident);
#endif
  acc_update_device(resident, sizeof resident);  // GCC 12 drops an `update` directive for such a variable.
#endif
}

/// Queues thread(i) for each i below `count`. Loops inside it are sequential.
template <typename Thread>
void launch(int count, const Thread& thread) {
  struct Launch {
    Thread thread;
    int count;
  };
  static uint64_t resident[(sizeof(Launch) + 7) / 8];
#ifndef __NVCOMPILER
#pragma acc declare create(resident)
#endif
  if (count == 0) return;
  keep_on_device(resident, Launch{thread, count});
#ifdef __NVCOMPILER
#pragma acc parallel loop gang vector vector_length(threads_per_gang) present(resident) async(1)
  for (int i = 0; i < count; ++i) reinterpret_cast<const Launch*>(resident)->thread(i);
#else
  // Not even `count` comes from the host: for any variable at all, GCC allocates, uploads and frees at each launch.
#pragma acc parallel vector_length(threads_per_gang) async(1)
  {
    const int end = reinterpret_cast<const Launch*>(resident)->count;
#pragma acc loop gang vector
    for (int i = 0; i < end; ++i) {
      const void* address = resident;
      // Without this, GCC keeps every accessor in registers across the loop, which can halve the occupancy.
      asm volatile("" : "+r"(address));
      static_cast<const Launch*>(address)->thread(i);
    }
  }
#endif
}

/// On a GPU, ICON has one block.
template <typename Work>
void for_blocks(Range elements, Work work) {
  work(elements);
}

/// tile(32,4) over elements and levels, written out because GCC 12 ignores the shape of a tile.
template <int TileLevels = 4, typename Body>
void for_columns(Range block, Range levels, const Body& body) {
  constexpr unsigned tile_elements = threads_per_gang / TileLevels;
  const unsigned across = (block.size() + tile_elements - 1) / tile_elements;
  const unsigned down = (levels.size() + TileLevels - 1) / TileLevels;
  launch(across * down * threads_per_gang, [=](unsigned i) SB_BODY {
    const unsigned tile = i / threads_per_gang;
    const int element = block.begin + tile % across * tile_elements + i % tile_elements;
    const int level = levels.begin + tile / across * TileLevels + i % threads_per_gang / tile_elements;
    if (element < block.end && level < levels.end) body(element, Range{level, level + 1});
  });
}

template <typename Condition, typename Body>
void for_columns_where(Range block, Range levels, const Condition& is_wanted, const Body& body) {
  for_columns(block, levels, [=](int element, Range column) SB_BODY {
    if (is_wanted(column.begin)) body(element, column);
  });
}

#endif

/// Whether a mask is true anywhere in a column. One vector test spares most columns a scalar loop.
SB_INLINE bool any_set(const Field<uint8_t>& mask, int element, Range column) {
  uint8_t any = 0;
  for (int k = column.begin; k < column.end; ++k) any |= mask(element, k);
  return any != 0;
}

}  // namespace stencilbench::nests
