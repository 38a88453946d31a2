// What the emulator and the kernels that it runs know of each other.
#pragma once

#include <stdint.h>

struct sb_dim3 {
  unsigned x, y, z;
};

/// A kernel's parameter. A scalar lies at `data`.
struct sb_array {
  void* data;
  /// The offsets [first, end) may be used.
  int64_t first, end;
  /// For each offset of what may be written: whether it has been.
  uint8_t* written;
  /// Of offset 0, as the device has it.
  uint64_t address;
  const char* name;
  /// Whether it has a value for each cell, edge or vertex.
  bool is_on_elements;
};

constexpr unsigned sb_line_bits = 7;
constexpr unsigned sb_most_exchanged_bytes = 128;

/// One GPU thread.
struct sb_lane {
  sb_dim3 thread, block, block_size, grid_size;
  unsigned warp_width;
  /// Unless null, each access appends twice its cache line, plus 1 for a store.
  uint32_t* trace;
  uint32_t* trace_end;
  /// With a trace: the first access to an array that is on elements, which tells where the lane works.
  const sb_array* first_array;
  int64_t first_offset;

  void (*extend_trace)(sb_lane* lane);
  /// For an offset outside the array, or else for a second store to it. It does not return.
  void (*fault)(sb_lane* lane, const sb_array* array, int64_t offset);
  /// For a misuse of a warp operation. It does not return.
  void (*reject)(sb_lane* lane, const char* reason);
  /// These two suspend the lane until the rest of its block, or of its warp, has come as far.
  void (*barrier)(sb_lane* lane);
  /// Returns what each lane of the warp gave, side by side. That lasts until the lane is next suspended.
  const void* (*exchange)(sb_lane* lane, const void* mine, unsigned bytes);
};

using sb_lane_entry = void (*)(sb_lane* lane, const sb_array* parameters);
