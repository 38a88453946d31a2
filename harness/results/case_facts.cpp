#include "results/case_facts.hpp"

#include <algorithm>
#include <cmath>

#include "results/summary.hpp"
#include "support/error.hpp"

namespace stencilbench::inline results {
namespace {

const char* message_for(Untimed reason) {
  switch (reason) {
    case Untimed::compiled_only: return "compiled only";
    case Untimed::emulated: return "emulated";
    case Untimed::same_as_baseline: return "the same code as in the baseline";
  }
  unreachable("a case is untimed for no known reason");
}

}  // namespace

std::optional<double> case_metric(const CaseResult& result, const std::string& key) {
  const auto found = result.metrics.find(key);
  if (found == result.metrics.end() || !std::isfinite(found->second)) return std::nullopt;
  return found->second;
}

bool is_disturbed(const CaseResult& result) { return result.details.contains(fact::disturbance); }

bool is_disturbed(const Run& run) {
  return std::any_of(run.cases.begin(), run.cases.end(), [](const CaseResult& result) { return is_disturbed(result); });
}

void leave_untimed(CaseResult& result, Untimed reason) {
  result.status = CaseStatus::untimed;
  result.message = message_for(reason);
  result.details[fact::validated] = reason == Untimed::compiled_only ? "false" : "true";
}

bool has_validated_code(const CaseResult& result) {
  return result.status == CaseStatus::timed ||
         (result.status == CaseStatus::untimed && case_detail(result, fact::validated) == "true");
}

}  // namespace stencilbench::inline results
