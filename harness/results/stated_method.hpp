// What another tool's file says about how its times were taken.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/records.hpp"

namespace stencilbench::inline results {

/// Starts the keys of CaseResult::details that hold a part of the method. A plural follows, as in "method/timers".
inline constexpr std::string_view method_prefix = "method/";
/// A metric: how often the timed code was called.
inline constexpr const char* calls_metric = "calls";
/// A metric: what the tool divided the wall time of a call by. Google Benchmark before 1.9 divides by the threads.
inline constexpr const char* time_divisor_metric = "time_divisor";
/// A detail: the GT4Py back end. It is what users compare, and so no part of the method.
inline constexpr const char* gt4py_backend_detail = "gt4py_backend";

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
