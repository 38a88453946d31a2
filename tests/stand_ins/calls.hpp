// What surrounds every call of a stand-in driver: its trace, the checks of its context, and injected failures.
#pragma once

#include <cstdio>

#include "device.hpp"

namespace stand_in {

#ifdef STAND_IN_HIP
inline constexpr bool is_hip = true;
#define STAND_IN_FUNCTION(cuda, hip) STAND_IN_EXPORT int hip
#else
inline constexpr bool is_hip = false;
#define STAND_IN_FUNCTION(cuda, hip) STAND_IN_EXPORT int cuda
#endif

inline constexpr int invalid_value = 1;
inline constexpr int not_found = 500;
inline constexpr int not_permitted = 800;
inline constexpr int injected_failure = 999;

struct Process {
  Device device;
  bool is_initialized = false;
  /// By device, the times that its primary context is retained.
  std::map<int, int> contexts;
  /// Those of an OpenACC runtime, which may rely on calls that wait for the device.
  std::deque<PtxImage> ptx_images;
  bool is_in_callback = false;
  int calls = 0;
  int clock_readings = 0;
  /// Between the host and the device, in both directions.
  std::size_t bytes_moved = 0;
  std::string trace;
  std::string misuses;
  std::string latest_misuse;

  std::string faults() const {
    std::string text = misuses + device.leaks();
    for (const auto& [number, count] : contexts) text += count > 0 ? "leaked context\n" : "";
    return text;
  }
};

// Never destroyed, as a caller's own statics may go later.
inline Process& process = *new Process;
inline thread_local int current_device = -1;

enum class Needs : std::uint8_t {
  nothing,
  initialization,
  context,
  /// And it takes effect even if it is made to fail: a caller cannot do more than ask for a release or a wait.
  context_to_clean_up,
};

/// STAND_IN_FAIL names a function, or the number of a call.
template <class Body>
int call(const char* name, Needs needs, Body body) {
  if (process.is_in_callback) return not_permitted;
  process.trace += (process.trace.empty() ? "" : "\n") + std::string(name);
  ++process.calls;
  const bool fails = setting("FAIL") == name || setting("FAIL") == std::to_string(process.calls);
  try {
    require(needs == Needs::nothing || process.is_initialized, "the driver is not initialized");
    if (needs >= Needs::context)
      require(current_device >= 0 && (is_hip || process.contexts[current_device] > 0), "no device is current");
    if (!fails || needs == Needs::context_to_clean_up) body();
    return fails ? injected_failure : 0;
  } catch (const Status& status) {
    return status.code;
  } catch (const Misuse& misuse) {
    process.latest_misuse = misuse.what;
    process.misuses += name + (": " + misuse.what) + "\n";
    std::fprintf(stderr, "stand-in driver: %s: %s\n", name, misuse.what.c_str());
    return invalid_value;
  }
}

/// A worker's standard error is not shown, so the name of the status says what the mistake was.
inline const char* name_of_status(int status) {
  return status == invalid_value && !process.latest_misuse.empty() ? process.latest_misuse.c_str() : "STAND_IN_ERROR";
}

inline int partitions() { return number_setting("PARTITIONS", 1); }
/// Of an AMD GPU, counted among all of them.
inline int pci_bus_of(int gpu) { return 0xC1 + gpu / partitions(); }

/// Adds to the trace of the call in progress.
inline void note(const std::string& detail) { process.trace += " " + detail; }

}  // namespace stand_in
