#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/import/collector.hpp"

// What Google Benchmark's JSON and CSV share, and with them our own exports.

namespace stencilbench::inline results {

/// An object of the JSON or a line of the CSV.
struct BenchmarkRow {
  std::string place;
  /// As text, by key or column.
  std::map<std::string, std::string> fields;
  /// NaN if there is none.
  double real_time = 0;
  /// How many headers of a CSV file came before its own.
  int table = 0;

  /// "" if there is none.
  const std::string& field(const std::string& key) const;
  /// In any letter case, since spreadsheets write TRUE.
  bool is_true(const std::string& key) const;
};

/// Tells samples from aggregates and errors, and benchmarks of one name from each other. `context` is the JSON's
/// object of that name, and has no fields for a CSV file.
void collect_benchmark_rows(const std::vector<BenchmarkRow>& rows, const BenchmarkRow& context, Collector& collector);

}  // namespace stencilbench::inline results
