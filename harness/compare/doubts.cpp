#include "compare/doubts.hpp"

#include <fmt/core.h>

#include "results/case_facts.hpp"
#include "results/dependencies.hpp"
#include "results/summary.hpp"
#include "results/work_inputs.hpp"
#include "support/text.hpp"

namespace stencilbench::inline compare {

std::string doubt_about_inputs(const CaseResult& base, const CaseResult& candidate, bool is_replayed) {
  using enum WorkInput::Origin;
  const bool both_say = base.details.contains(fact::work_inputs) && candidate.details.contains(fact::work_inputs);
  const WorkInputs before = parse_work_inputs(case_detail(base, fact::work_inputs));
  const WorkInputs after = parse_work_inputs(case_detail(candidate, fact::work_inputs));
  WorkInputs all = after;
  all.insert(before.begin(), before.end());
  std::vector<std::string> undescribed;
  std::vector<std::string> differing;
  // In a replay, the candidate's values are the ones that count.
  for (const auto& [name, input] : all) {
    const bool is_same = before.contains(name) && after.contains(name) && before.at(name) == after.at(name);
    if (input.origin == assumed || (input.origin == assumed_data && both_say && !is_same)) {
      undescribed.push_back(name);
    } else if (!is_replayed && both_say && !is_same) {
      differing.push_back(name);
    }
  }
  std::vector<std::string> doubts;
  if (!undescribed.empty())
    doubts.push_back(fmt::format("the work depends on {}, which nobody described", join(undescribed, ", ")));
  if (!differing.empty()) doubts.push_back("the work depends on inputs that differ: " + join(differing, ", "));
  const std::string old_inputs = case_detail(base, fact::inputs);
  const std::string new_inputs = case_detail(candidate, fact::inputs);
  if (!is_replayed && !both_say && !old_inputs.empty() && !new_inputs.empty() && old_inputs != new_inputs)
    doubts.emplace_back("the inputs differ");
  return join(doubts, "; ");
}

ReplacedDependencies replaced_dependencies(const CaseResult& base, const CaseResult& candidate, bool same_toolchain) {
  ReplacedDependencies replaced;
  for (const std::string& name : changed_dependencies(case_detail(base, fact::dependencies),
                                                      case_detail(candidate, fact::replayed_dependencies))) {
    const bool is_of_toolchain = is_runtime_library(name) || (name == outside_build_inputs && !same_toolchain);
    if (!is_of_toolchain) replaced.of_user.push_back(name);
    if (is_of_toolchain && base.details.contains(fact::dependencies)) replaced.of_toolchain.push_back(name);
  }
  return replaced;
}

}  // namespace stencilbench::inline compare
