#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compare/verdict.hpp"
#include "driver/planning/recipe.hpp"

// The file that `tune` writes and --schedules reads. docs/optimizer.md has the format.
namespace stencilbench::inline driver {

/// The machine, the grid, the levels and whatever else a timing depends on, by name.
using TuningConditions = std::map<std::string, std::string>;

/// The default's time over that of the tuned code, from samples that had no part in choosing it.
struct ConfirmedGain {
  double speedup = 1;
  /// Of 95%.
  Interval interval;
  int processes = 0;
};

/// What was tuned. A digest that is empty, as in an entry written by hand, is not checked.
struct TuningDigests {
  std::string formulas;
  /// Of what each kernel computes.
  std::string kernels;
  /// Of the code that the tuned code was measured against.
  std::string default_code;
};

struct ScheduleEntry {
  /// As stencil.variant.
  std::string variant;
  TuningConditions conditions;
  /// Empty if nothing beat the default.
  Tuning tuning;
  TuningDigests digests;
  /// Only written, for whoever reviews the file.
  std::optional<ConfirmedGain> gain;
  /// Such as "tuned.json: entry 2", for messages.
  std::string place;
};

/// Throws a UserError that names the place of a mistake, such as a choice or a value that schedules do not have.
std::vector<ScheduleEntry> read_schedule_file(const std::filesystem::path& file);

/// Throws a UserError unless save_schedule_entry() can write the file without losing what it holds.
void require_schedule_file_or_nothing(const std::filesystem::path& file);

/// Writes a file without entries, unless there is one already.
void create_schedule_file(const std::filesystem::path& file);

/// Replaces the entry of the same variant and conditions, and keeps all others.
void save_schedule_entry(const std::filesystem::path& file, const ScheduleEntry& entry);

}  // namespace stencilbench::inline driver
