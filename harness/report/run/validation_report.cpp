#include "report/run/validation_report.hpp"

#include <fmt/core.h>

#include "report/case_wording.hpp"
#include "report/run/precision_report.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {

std::string validation_text(const std::vector<ValidatedCall>& calls) {
  std::string text;
  std::map<CaseStatus, int> totals;
  std::vector<CaseResult> all;
  for (const ValidatedCall& call : calls) {
    all.insert(all.end(), call.cases.begin(), call.cases.end());
    std::vector<std::string> passed;
    std::string failures;
    for (const CaseResult& result : call.cases) {
      ++totals[result.status];
      const std::string label = implementation_label(*result.config);
      if (result.status != CaseStatus::failed) passed.push_back(label);
      if (result.status == CaseStatus::failed)
        failures += fmt::format("FAILED  {}: {}: {}\n", call.label, label, result.message);
    }
    const bool empty = call.cases.front().status == CaseStatus::empty;
    if (!passed.empty()) text += fmt::format("{:6}  {}: {}\n", empty ? "empty" : "ok", call.label, join(passed, ", "));
    text += failures;
  }
  if (const std::string errors = precision_errors_text(all); !errors.empty()) text += errors + "\n";
  text += counted(totals[CaseStatus::untimed], "case") + " passed";
  if (totals[CaseStatus::empty] > 0) text += fmt::format(", {} with an empty domain", totals[CaseStatus::empty]);
  if (totals[CaseStatus::failed] > 0) text += fmt::format(", {} failed", totals[CaseStatus::failed]);
  return printable(text + ".\n", true);
}

}  // namespace stencilbench::inline report
