#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "report/case_wording.hpp"
#include "report/run/run_report.hpp"
#include "report/text_table.hpp"
#include "results/precision_facts.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

std::string error_figure(double error) { return error == 0 ? "0" : fmt::format("{:.1e}", error); }

using ErrorsOfCall = std::pair<std::string, std::map<std::string, OutputError>>;

std::vector<ErrorsOfCall> worst_errors_by_call(std::span<const CaseResult> cases) {
  std::vector<ErrorsOfCall> calls;
  for (const CaseResult& result : cases) {
    const std::map<std::string, OutputError> errors = errors_against_double(result);
    if (errors.empty() || !result.config || result.status == CaseStatus::failed) continue;
    const std::string label = call_label(*result.config);
    if (calls.empty() || calls.back().first != label) calls.emplace_back().first = label;
    for (const auto& [output, error] : errors) {
      OutputError& worst = calls.back().second[output];
      worst = {std::max(worst.max, error.max), std::max(worst.rms, error.rms)};
    }
  }
  return calls;
}

}  // namespace

std::string precision_errors_text(std::span<const CaseResult> cases) {
  const std::vector<ErrorsOfCall> calls = worst_errors_by_call(cases);
  if (calls.empty()) return "";
  TextTable table({{"relative error against double"}, {"max", Align::right}, {"rms", Align::right}});
  for (const ErrorsOfCall& call : calls) {
    for (const auto& [output, error] : call.second)
      table.add_row({output, error_figure(error.max), error_figure(error.rms)});
  }
  const std::vector<std::string> lines = split(table.render("  "), '\n');
  std::string text = "\n" + lines[0] + "\n";
  std::size_t line = 1;
  for (const auto& [label, errors] : calls) {
    text += printable(label) + "\n";
    for (std::size_t i = 0; i < errors.size(); ++i) text += lines[line++] + "\n";
  }
  return text;
}

std::string errors_sentence(const CaseResult& result) {
  std::vector<std::string> parts;
  for (const auto& [output, error] : errors_against_double(result))
    parts.push_back(fmt::format("{}: {} at most, {} rms", output, error_figure(error.max), error_figure(error.rms)));
  return join(parts, "; ");
}

}  // namespace stencilbench::inline report
