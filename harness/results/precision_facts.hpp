// What a run records about a case in mixed or single precision: how much faster than in double, and how far off.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "results/records.hpp"

namespace stencilbench::inline results {

namespace fact {

/// The same case's time in double over this one's, paired by round, and the ends of its 95% interval.
inline constexpr const char* speedup_over_double = "speedup_over_double";
inline constexpr const char* speedup_over_double_low = "speedup_over_double_low";
inline constexpr const char* speedup_over_double_high = "speedup_over_double_high";
/// The worst of the outputs. That of one output follows after a slash, as in "error_max/vn".
inline constexpr const char* error_max = "error_max";
inline constexpr const char* error_rms = "error_rms";

}  // namespace fact

/// How far one output is from the same output in double precision.
struct OutputError {
  /// The largest difference, over the largest magnitude in double.
  double max = 0;
  /// The root mean square of the differences, over that of the values in double.
  double rms = 0;
};

/// Whether the key of a metric is one of those above.
bool is_precision_metric(const std::string& key);

void record_error(CaseResult& result, const std::string& output, const OutputError& error);
/// By the output's name. Empty for a case in double.
std::map<std::string, OutputError> errors_against_double(const CaseResult& result);

/// What the case is called in double precision. Nothing if it is in double.
std::optional<std::string> name_in_double(const CaseResult& result);
/// That case. Null if the run lacks it.
const CaseResult* double_twin(const Run& run, const CaseResult& result);

}  // namespace stencilbench::inline results
