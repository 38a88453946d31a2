// What another tool's file says about how its times were taken.
#pragma once

#include <string>
#include <vector>

#include "results/records.hpp"

namespace stencilbench::inline results {

/// A metric: how often the timed code was called.
inline constexpr const char* calls_metric = "calls";
/// A metric: what the tool divided the wall time of a call by. Google Benchmark before 1.9 divides by the threads.
inline constexpr const char* time_divisor_metric = "time_divisor";

struct MethodChange {
  /// A plural, such as "warm-ups".
  std::string what;
  std::string before;
  std::string after;
};

/// The parts of the method, and the grid, levels and device, that both imported cases state and that differ.
std::vector<MethodChange> method_changes(const CaseResult& before, const CaseResult& after);

/// The factor that turns the times of `from` into what the tool of `to` would have written; 1 unless both say.
double time_scale(const CaseResult& from, const CaseResult& to);

}  // namespace stencilbench::inline results
