// Finds the CSV tables of GPU profilers among other output, and the columns of each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/import/table.hpp"

namespace stencilbench::inline results {

struct ProfileTable {
  enum class Kind : std::uint8_t {
    /// A row for each kernel, with statistics of its launches.
    summary,
    /// A row for each launch, with its duration.
    durations,
    /// A row for each launch, with its start and its end.
    timestamps,
    /// Nsight Compute's details: a row for each metric of a launch, or of all launches of a kernel.
    metrics,
  };

  Kind kind = Kind::summary;
  /// As RunInfo::origin.
  const char* tool = "";
  /// As opposed to calls of an API, copies, or ranges that the program marked.
  bool is_of_kernels = true;

  TableRow header;
  char separator = ',';
  /// The text up to the next header.
  std::string_view body;

  std::size_t name = 0;
  /// For timestamps, the end.
  std::size_t time = 0;
  /// As the header states or implies it. May be empty.
  std::string unit;
  /// Old versions of Nsight Systems state no unit, and write nanoseconds.
  bool implies_nanoseconds = false;
  /// What `time` holds if it covers several launches: "median", "mean" or "total".
  std::string statistic;

  std::optional<std::size_t> start;
  std::optional<std::size_t> calls;
  std::optional<std::size_t> metric_name;
  std::optional<std::size_t> metric_unit;
  /// If there is one, a launch has a row for each of its values: a section's metric, or a hardware counter.
  std::optional<std::size_t> repeats;
  /// nvprof lists kernels and API calls in one table.
  std::optional<std::size_t> activity;
  std::optional<std::size_t> device;
  std::optional<std::size_t> compute_capability;
  /// Those that identify a launch.
  std::vector<std::size_t> identity;
  std::vector<std::size_t> grid;
  std::vector<std::size_t> block;
};

/// In the order of their headers. Takes time in proportion to the text.
std::vector<ProfileTable> find_profile_tables(std::string_view text, Collector& collector);

}  // namespace stencilbench::inline results
