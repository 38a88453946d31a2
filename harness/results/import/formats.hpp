#pragma once

#include "results/import/collector.hpp"
#include "results/import/json.hpp"
#include "results/import/table.hpp"

// Each reader returns false, having collected nothing, if the content is not in its format.

namespace stencilbench {

/// These two also read what `export` writes.
bool read_google_benchmark_json(const JsonValue& root, Collector& collector);
bool read_google_benchmark_csv(const Table& table, Collector& collector);

bool read_pytest_benchmark(const JsonValue& root, Collector& collector);
bool read_nvbench(const JsonValue& root, Collector& collector);
bool read_bencher(const JsonValue& root, Collector& collector);
bool read_plain_csv(const Table& table, Collector& collector);

}  // namespace stencilbench
