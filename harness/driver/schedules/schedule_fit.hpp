#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/schedules/schedule_file.hpp"

// Whether an entry of a schedules file still describes a case.
namespace stencilbench::inline driver {

/// Describes a generated case that still has the optimizer's own code. Its tuning and its kernels' digest are empty.
ScheduleEntry entry_describing(const Case& generated, bool is_timed);
std::string digest_of_kernels(const Draft& draft);

struct ScheduleFit {
  /// Null if no entry is for the variant.
  const ScheduleEntry* entry = nullptr;
  /// Whether it is for the same formulas and the same kind of code.
  bool is_usable = false;
  /// Each such as "levels 80, not 47".
  std::vector<std::string> other_conditions;
  /// What has changed although the conditions have not, or empty.
  std::string change;

  /// Such as "it was tuned for levels 80, not 47". Empty if the entry fits exactly.
  std::string differences() const;
};

/// The entry that comes nearest to `wanted`. Of equally near ones, the last.
ScheduleFit nearest_entry(const std::vector<ScheduleEntry>& entries, const ScheduleEntry& wanted);

/// Gives the draft's kernels the entry's choices. Throws a UserError if it lacks one of those kernels.
/// Says why, if one cannot follow.
[[nodiscard]] std::optional<std::string> apply_choices(const ScheduleEntry& entry, Draft& draft);

}  // namespace stencilbench::inline driver
