#pragma once

#include <string_view>

#include "target/cpu.hpp"

// The numbers that suit a family of CPUs. Passes start each kernel's schedule from them.
namespace stencilbench::inline target {

struct CpuTuning {
  /// Few columns keep all streams moving, while two let a store drain before it is read back at another alignment.
  int tile_columns = 2;
  /// In elements. At 80 levels this is a few hundred nanoseconds, which hides a miss.
  int prefetch_distance = 4;
  int prefetch_cache_level = 2;
  /// The element's own columns are fetched about this many bytes ahead, in all.
  int prefetch_window = 8192;
  /// The outputs that can be streamed side by side in parts of cache lines.
  int write_combining_buffers = 4;
  bool has_vector_math = false;
  /// How much longer a level of a scan takes if it divides.
  int dividing_scan_weight = 2;

  // Round figures for the cost model, for one core while all are busy.
  double bytes_per_cycle = 4;
  /// For each lane of a vector.
  double division_cycles = 1.25;
  double library_call_cycles = 20;
  double vector_math_cycles = 6;
  /// Past this many arrays in one loop, their lines no longer all stay in the first cache level between two uses.
  int concurrent_streams = 48;

  /// Columns are used sparsely if no more than this many cache lines' worth of each is computed,
  int sparse_used_lines = 1;
  /// and each has more than this many. The hardware must then not be led to fetch the rest.
  int sparse_column_lines = 4;
  int sparse_prefetch_distance = 16;
  int sparse_prefetch_cache_level = 1;
};

/// By the vendor's name and the family, as an x86 CPU gives them. Any other CPU gets the defaults.
CpuTuning cpu_tuning_for(std::string_view vendor, int family);
CpuTuning host_cpu_tuning();

/// The sums of a matrix product that stay in registers, beside one row of the matrix and one value of a column.
struct RegisterBlock {
  int columns;
  int vectors;
};

RegisterBlock register_block_for(const VectorUnit& unit);

}  // namespace stencilbench::inline target
