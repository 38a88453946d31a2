#include "report/run/spill_report.hpp"

#include <fmt/core.h>

#include "report/case_wording.hpp"
#include "results/case_facts.hpp"
#include "results/gpu_figures.hpp"
#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string line_about_case(const CaseResult& result, const std::string& text) {
  return "  " +
         printable(fmt::format("{}, {}: {}", call_label(*result.config), implementation_label(*result.config), text)) +
         "\n";
}

std::string spilling_kernels_of(const CaseResult& result) {
  const std::string prefix = std::string(figure::spill_bytes) + "/";
  std::string lines;
  for (const auto& [key, bytes] : result.metrics) {
    if (!key.starts_with(prefix) || bytes == 0) continue;
    const std::string kernel = key.substr(prefix.size());
    const double registers = case_metric(result, fmt::format("{}/{}", figure::registers, kernel)).value_or(0);
    lines += line_about_case(result, fmt::format("{} spills {} bytes, with {} registers", kernel, bytes, registers));
  }
  return lines;
}

}  // namespace

std::string spill_report(const Run& run) {
  std::string backed_off;
  std::string spilling;
  for (const CaseResult& result : run.cases) {
    if (!result.config) continue;
    const std::string changes = case_detail(result, fact::backed_off);
    if (!changes.empty()) backed_off += line_about_case(result, changes);
    spilling += spilling_kernels_of(result);
  }
  return (backed_off.empty() ? ""
                             : "\nChanged, as the vendor's compiler would have spilled registers:\n" + backed_off) +
         (spilling.empty() ? "" : "\nKernels that spill registers:\n" + spilling);
}

}  // namespace stencilbench::inline report
