// What an object from the stand-in compiler offers to the stand-in drivers.
#pragma once

namespace stand_in {

struct Dimensions {
  unsigned x, y, z;
};

struct Parameter {
  /// 0 ends the list.
  unsigned bytes;
  bool is_pointer;
};

struct Launch {
  Dimensions grid;
  Dimensions block;
  /// Each holds one parameter.
  const unsigned long long* words;
  /// How fast clock64() runs against wall_clock64().
  double cycles_per_tick;
  unsigned ticks_per_microsecond;
};

/// The symbol `stand_in_kernels` is a list of these, which a null name ends.
struct Kernel {
  const char* name;
  unsigned most_threads;
  const Parameter* parameters;
  void (*run)(const Launch&);
};

}  // namespace stand_in
