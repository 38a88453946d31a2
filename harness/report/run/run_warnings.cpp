#include "report/run/run_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compare/stored.hpp"
#include "report/conditions.hpp"
#include "results/case_facts.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string disturbance_sentence(const Run& run) {
  const auto timed = std::count_if(run.cases.begin(), run.cases.end(),
                                   [](const CaseResult& result) { return result.status == CaseStatus::timed; });
  const auto disturbed = [](const CaseResult& result) { return is_disturbed(result); };
  const CaseResult& first = *std::find_if(run.cases.begin(), run.cases.end(), disturbed);
  return fmt::format(
      "This run was disturbed, even after retakes, in {} of {} (in the first, {}). Their times and shares of bandwidth "
      "may be far off, and the history leaves them out. Run again on a quiet machine.",
      std::count_if(run.cases.begin(), run.cases.end(), disturbed), counted(timed, "timed case"),
      case_detail(first, fact::disturbance));
}

/// With a warm cache there is no such limit: what a stencil reuses may fit where the probe's arrays do not.
bool outruns_the_probe(const Run& run, const CaseResult& result) {
  constexpr double largest_sound_share = 1.05;
  return bandwidth_fraction(run, result).value_or(0) > largest_sound_share &&
         result.config->cache == CacheState::cold && !is_disturbed(result);
}

}  // namespace

std::vector<std::string> warnings_about(const Run& run) {
  std::vector<std::string> warnings;
  if (is_disturbed(run)) warnings.push_back(disturbance_sentence(run));
  std::vector<const CaseResult*> warned;
  std::vector<const CaseResult*> too_fast;
  std::vector<const CaseResult*> assuming;
  for (const CaseResult& result : run.cases) {
    if (result.details.contains(fact::warning)) warned.push_back(&result);
    if (result.details.contains(fact::assumed) && has_usable_times(result)) assuming.push_back(&result);
    if (outruns_the_probe(run, result)) too_fast.push_back(&result);
  }
  const auto named = [](const std::vector<const CaseResult*>& cases) {
    return cases[0]->name + (cases.size() > 1 ? " and " + counted(std::ssize(cases) - 1, "more case") : "");
  };
  if (!warned.empty())
    warnings.push_back(fmt::format("{}: {}.", named(warned), case_detail(*warned[0], fact::warning)));
  if (!too_fast.empty()) {
    warnings.push_back(
        fmt::format("{}: faster than the bandwidth probe, so the share says little. The call may be too small for "
                    "memory to limit it.",
                    named(too_fast)));
  }
  if (!assuming.empty()) {
    warnings.push_back(
        fmt::format("{}: timed with assumed inputs (in the first, {}). A call description can give them.",
                    named(assuming), case_detail(*assuming[0], fact::assumed)));
  }
  for (const std::string& line : left_out_of(run.info)) warnings.push_back("Left out: " + line);
  return warnings;
}

std::string reference_directives(const RunInfo& info, const CaseResult& reference) {
  std::string directives = case_conditions(info, reference).directives;
  if (directives != "OpenACC") return directives;
  const std::string compiler = case_detail(reference, fact::openacc_compiler);
  return fmt::format("{} [{}]", directives, compiler.empty() ? "compiler not stated" : compiler);
}

std::string empty_nest_sentence(const Run& run) {
  std::vector<double> seconds;
  for (const CaseResult& result : run.cases) {
    if (const auto empty = case_metric(result, fact::empty_nest_seconds)) seconds.push_back(*empty);
  }
  if (seconds.empty()) return "";
  return fmt::format("An empty OpenACC nest takes {} by the same clock. The references' times include that.",
                     format_seconds(median(seconds)));
}

}  // namespace stencilbench::inline report
