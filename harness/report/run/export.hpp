#pragma once

#include <string>
#include <string_view>

#include "results/records.hpp"

namespace stencilbench::inline report {

/// The run in Google Benchmark's JSON schema: one `iteration` row a sample, and cases without a time under `untimed`.
/// Always strict JSON in UTF-8.
std::string export_json(const Run& run);

/// The run as CSV (RFC 4180): one row a sample, and one for each case without a time.
std::string export_csv(const Run& run);

/// What tells the JSON from other files.
inline constexpr std::string_view export_json_mark = R"("stencilbench": {)";

}  // namespace stencilbench::inline report
