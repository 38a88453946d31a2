#pragma once

#include <optional>
#include <string>

#include "driver/jobs/loop_profile.hpp"
#include "driver/planning/matrix.hpp"
#include "results/records.hpp"
#include "support/progress.hpp"

namespace stencilbench::inline driver {

struct ProfileRequest {
  Matrix matrix;
  /// Runs the reference in place of generated or edited code.
  bool reference = false;
  /// One kernel of the plan, or empty for all.
  std::string kernel;
  int iterations = 100;
  bool without_loops = false;
};

struct Profile {
  CaseResult result;
  /// Only of all kernels of generated code for a CPU.
  std::optional<LoopsProfile> loops;
};

/// Validates one case, and then runs it again and again in this process, where a profiler can see it.
/// Throws a UserError unless the matrix holds exactly one. Nothing is stored.
Profile profile_case(const ProfileRequest& request, Progress& progress);

}  // namespace stencilbench::inline driver
