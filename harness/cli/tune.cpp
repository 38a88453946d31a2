#include "driver/tuning/tune.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "compare/comparison.hpp"
#include "support/error.hpp"

namespace stencilbench::inline cli {

int tune_command(Command& command) {
  TuneRequest request;
  CompareOptions verdicts;
  bool quiet = false;
  command.path("--out FILE", request.out, "The schedules file; its entries for other stencils or conditions are kept");
  command.seconds("--budget", request.budget_seconds, "For each program, shared by its variants (default: 50)");
  command.share("--threshold", verdicts.threshold, "The smallest gain that is worth keeping (default: 2%)");
  command.share("--alpha", verdicts.alpha, "The risk, in each call, of taking noise for a gain (default: 1%)");
  seed_option(command, request.seed);
  timeout_option(command, request.timeout_seconds);
  command.flag("--quiet", quiet, "Shows no progress");
  condition_options(command, request.matrix);
  command.examples({"tune calculate_nabla4 --out tuned.json", "run calculate_nabla4 --schedules tuned.json",
                    "tune --gt4py ~/icon4py --backend cuda --levels 120 --budget 200 --out gh200.json"});
  command.parse();

  if (request.out.empty()) fail("tune needs --out FILE, the schedules file to write or add to");
  request.rule = verdicts.applied_to(request.rule);
  Progress progress(quiet);
  const std::vector<TunedCall> calls = tune_matrix(request, progress);
  progress.clear();
  print(tuning_text(calls, request));
  const auto failed = [](const TunedCall& call) { return call.search.outcome == SearchResult::Outcome::failed; };
  return std::ranges::any_of(calls, failed) ? exit_case_failed : exit_fine;
}

}  // namespace stencilbench::inline cli
