#include "driver/jobs/profile.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {

int profile_command(Command& command) {
  ProfileRequest request;
  command.integer("--iterations N", request.iterations, 1, 10'000'000, "Calls (default: 100)");
  command.text("--kernel NAME", request.kernel, "Runs only this kernel of the launch plan");
  command.flag("--reference", request.reference, "Runs the reference");
  running_options(command, request.matrix);
  command.examples({"profile apply_diffusion_to_vn.lam --iterations 1000    # under: perf record --",
                    "profile calculate_nabla4 --reference --cache warm"});
  command.parse();

  Progress progress;
  const CaseResult result = profile_case(request, progress);
  progress.clear();
  if (result.status == CaseStatus::failed) {
    print(printable(fmt::format("{} failed: {}\n", result.name, result.message), true));
    return exit_case_failed;
  }
  print(fmt::format("{}: {}, median {}\n", printable(result.name), counted(std::ssize(result.samples), "call"),
                    format_seconds(typical_seconds(result.samples))));
  return exit_fine;
}

}  // namespace stencilbench::inline cli
