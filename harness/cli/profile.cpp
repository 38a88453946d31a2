#include "driver/jobs/profile.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "report/text_table.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

/// Such as "w+rho and 4 more".
std::string short_loop_name(const std::string& fields) {
  const std::vector<std::string> names = split(fields, '+');
  return names.size() == 1 ? fields : fmt::format("{} and {} more", names[0], names.size() - 1);
}

std::string loops_table(const LoopsProfile& profile) {
  TextTable table({{"cold", Align::right},
                   {"in the caches", Align::right},
                   {"at the limit", Align::right},
                   {"bytes", Align::right},
                   {"loop"}});
  const auto add_row = [&](const LoopProfile& loop, const std::string& name) {
    const auto bytes = static_cast<double>(loop.bytes);
    const auto shown = [](double seconds) { return seconds > 0 ? format_seconds(seconds) : "-"; };
    table.add_row({shown(loop.cold_seconds), shown(loop.cached_seconds), shown(bytes / profile.bytes_per_second),
                   bytes > 0 ? format_bytes(bytes) : "-", name});
  };
  LoopProfile all;
  for (const LoopProfile& loop : profile.loops) {
    if (loop.kernel != all.kernel) table.add_row({"", "", "", "", all.kernel = loop.kernel});
    add_row(loop, "  " + short_loop_name(loop.name));
    all.cold_seconds += loop.cold_seconds;
    all.cached_seconds += loop.cached_seconds;
    all.bytes += loop.bytes;
  }
  add_row(all, "all loops");
  return fmt::format("\n{}The limit is the probe's {:.1f} GB/s.\n", table.render(), profile.bytes_per_second / 1e9);
}

}  // namespace

int profile_command(Command& command) {
  ProfileRequest request;
  command.integer("--iterations N", request.iterations, 1, 10'000'000, "Calls (default: 100)");
  command.text("--kernel NAME", request.kernel, "Runs only this kernel of the launch plan");
  command.flag("--reference", request.reference, "Runs the reference");
  command.flag("--no-loops", request.without_loops, "Leaves out the time of each loop, and the calls that it takes");
  running_options(command, request.matrix);
  command.examples({"profile solve_tridiagonal_matrix_for_w",
                    "profile apply_diffusion_to_vn.lam --no-loops --iterations 1000    # under: perf record --",
                    "profile calculate_nabla4 --reference --cache warm"});
  command.parse();

  Progress progress;
  const auto [result, loops] = profile_case(request, progress);
  progress.clear();
  if (result.status == CaseStatus::failed) {
    print(printable(fmt::format("{} failed: {}\n", result.name, result.message), true));
    return exit_case_failed;
  }
  print(fmt::format("{}: {}, median {}\n", printable(result.name), counted(std::ssize(result.samples), "call"),
                    format_seconds(typical_seconds(result.samples))));
  if (loops) print(loops_table(*loops));
  return exit_fine;
}

}  // namespace stencilbench::inline cli
