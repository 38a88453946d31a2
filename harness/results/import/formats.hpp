#pragma once

#include <string_view>

#include "results/import/collector.hpp"
#include "results/import/json.hpp"
#include "results/import/table.hpp"

// Each reader returns false, having collected nothing, if the content is not in its format.

namespace stencilbench::inline results {

/// These two also read what `export` writes.
bool read_google_benchmark_json(const JsonValue& root, Collector& collector);
bool read_google_benchmark_csv(const CsvTable& table, Collector& collector);

bool read_pytest_benchmark(const JsonValue& root, Collector& collector);
bool read_nvbench(const JsonValue& root, Collector& collector);
bool read_bencher(const JsonValue& root, Collector& collector);
bool read_gt4py_metrics(const JsonValue& root, Collector& collector);
bool read_plain_json(const JsonValue& root, Collector& collector);
bool read_plain_csv(const CsvTable& table, Collector& collector);

bool read_icon_timers(std::string_view log, Collector& collector);
/// Returns the profiler's name in place of true, and null in place of false.
const char* read_profile(std::string_view text, Launches launches, Collector& collector);

}  // namespace stencilbench::inline results
