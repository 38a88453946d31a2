// Validation and timing run in different processes. A summary carries enough of the validated results from one to the
// other to check a timed call, with no oracle and no second copy of the outputs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mesh/field.hpp"

namespace stencilbench::inline measure {

struct OutputSummary {
  /// By how much two results that both pass validation can differ in one value.
  double tolerance = 0;
  /// The sum of the values of each run of consecutive elements. Empty if they are not known.
  std::vector<double> sums;
  /// How many values are left out of the sums, as not finite or too large.
  std::int64_t unsummed = 0;
};

using ResultSummary = std::map<std::string, OutputSummary>;

/// `tolerance` is the most by which validation lets a value be off.
OutputSummary summarize_output(const Field& expected, double tolerance, const Team& team);

/// Where the fields differ from the results that were summarized, if they do.
std::optional<std::string> find_departure(const Fields& actual, const ResultSummary& expected, const Team& team);

}  // namespace stencilbench::inline measure
