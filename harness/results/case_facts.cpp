#include "results/case_facts.hpp"

#include <algorithm>
#include <cmath>

#include <array>
#include "results/summary.hpp"

namespace stencilbench::inline results {

std::optional<double> case_metric(const CaseResult& result, const std::string& key) {
  const auto found = result.metrics.find(key);
  if (found == result.metrics.end() || !std::isfinite(found->second)) return std::nullopt;
  return found->second;
}

bool is_disturbed(const CaseResult& result) { return result.details.contains(fact::disturbance); }

bool is_disturbed(const Run& run) {
  return std::ranges::any_of(run.cases, [](const CaseResult& result) { return is_disturbed(result); });
}

void leave_untimed(CaseResult& result, Untimed reason) {
  constexpr std::array messages = {"compiled only", "emulated", "the same code as in the baseline"};
  result.status = CaseStatus::untimed;
  result.message = messages.at(static_cast<std::size_t>(reason));
  result.details[fact::validated] = reason == Untimed::compiled_only ? "false" : "true";
}

bool has_validated_code(const CaseResult& result) {
  return result.status == CaseStatus::timed ||
         (result.status == CaseStatus::untimed && case_detail(result, fact::validated) == "true");
}

const std::string& mapped_name(const CaseResult& result) {
  return result.details.contains(fact::stands_for) ? result.details.at(fact::stands_for) : result.name;
}

}  // namespace stencilbench::inline results
