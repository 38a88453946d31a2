#include <algorithm>
#include <cmath>
#include <set>

#include "cli/commands.hpp"
#include "cli/shared_options.hpp"
#include "compare/comparison.hpp"
#include "driver/tuning/tune.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline cli {
namespace {

std::string outcome_sentence(const SearchResult& search) {
  switch (search.outcome) {
    case SearchResult::Outcome::faster:
      return fmt::format("{:.2f}x as fast as the default (95% interval {:.2f} to {:.2f}, from {} fresh processes)",
                         search.gain->speedup, search.gain->interval.low, search.gain->interval.high,
                         search.gain->processes);
    case SearchResult::Outcome::no_gain: return "the default stays, as no candidate proved faster";
    case SearchResult::Outcome::failed: return "FAILED: " + search.faults.at(0);
  }
  unreachable("a search has an unknown outcome");
}

std::vector<std::string> lines_about_call(const TunedCall& call) {
  if (!call.omission.empty()) return {"not tuned: " + call.omission};
  const SearchResult& search = call.search;
  std::vector<std::string> lines = {outcome_sentence(search)};
  if (search.outcome == SearchResult::Outcome::failed) return lines;
  if (!search.tuning.pipeline().empty()) lines.push_back("  " + describe_tuning(search.tuning.pipeline()));
  for (const auto& kernel : search.tuning.kernels) lines.push_back("  " + describe_tuning({.kernels = {kernel}}));
  lines.push_back(fmt::format("timed {} in {:.0f} s{}{}", counted(search.timed_candidates, "candidate"), call.seconds,
                              search.is_complete ? ", which is all of them" : "; a larger --budget tries more",
                              call.was_disturbed ? ". Other work disturbed the timings, which can hide a gain" : ""));
  for (const std::string& fault : search.faults) lines.push_back("left out, as a bug of the optimizer: " + fault);
  return lines;
}

/// A table of the calls, what was changed in each, and the mean gain.
std::string tuning_text(const std::vector<TunedCall>& calls, const TuneRequest& request) {
  std::string text;
  int searched = 0;
  int faster = 0;
  double log_sum = 0;
  std::set<std::string> machines;
  for (const TunedCall& call : calls) {
    text += call.label + "\n  " + join(lines_about_call(call), "\n  ") + "\n";
    searched += call.omission.empty() && call.search.outcome != SearchResult::Outcome::failed ? 1 : 0;
    if (!call.machine.empty()) machines.insert(call.machine);
    if (!call.search.gain) continue;
    ++faster;
    log_sum += std::log(call.search.gain->speedup);
  }
  text += "\n";
  if (searched > 0) {
    text += fmt::format("{} of {} got faster. The mean gain is {:.2f}x (geometric, with 1x for the others).\n", faster,
                        counted(searched, "call"), std::exp(log_sum / searched));
  }
  for (const std::string& machine : machines) text += fmt::format("Timed on: {}\n", machine);
  return printable(text + fmt::format("Wrote {}. To use it, give `run` the same options and --schedules {}\n",
                                      request.out.string(), shell_quoted(request.out.string())),
                   true);
}

}  // namespace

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
