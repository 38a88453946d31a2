#include "results/precision_facts.hpp"

#include <algorithm>

#include "results/axes.hpp"
#include "results/summary.hpp"

namespace stencilbench::inline results {

bool is_precision_metric(const std::string& key) {
  const std::string figure = key.substr(0, key.find('/'));
  return figure == fact::error_max || figure == fact::error_rms || key == fact::speedup_over_double ||
         key == fact::speedup_over_double_low || key == fact::speedup_over_double_high;
}

void record_error(CaseResult& result, const std::string& output, const OutputError& error) {
  const auto record = [&](const std::string& figure, double value) {
    result.metrics[figure + "/" + output] = value;
    result.metrics[figure] = std::max(result.metrics[figure], value);
  };
  record(fact::error_max, error.max);
  record(fact::error_rms, error.rms);
}

std::map<std::string, OutputError> errors_against_double(const CaseResult& result) {
  std::map<std::string, OutputError> errors;
  for (const auto& [key, value] : result.metrics) {
    const std::size_t slash = key.find('/');
    if (slash == std::string::npos) continue;
    if (key.substr(0, slash) == fact::error_max) errors[key.substr(slash + 1)].max = value;
    if (key.substr(0, slash) == fact::error_rms) errors[key.substr(slash + 1)].rms = value;
  }
  return errors;
}

std::optional<std::string> name_in_double(const CaseResult& result) {
  if (!result.config || axis::precision.value_in(*result.config) == axis::precision.usual) return std::nullopt;
  CaseConfig config = *result.config;
  config.axes.erase(axis::precision.name);
  return case_name(config);
}

const CaseResult* double_twin(const Run& run, const CaseResult& result) {
  const std::optional<std::string> name = name_in_double(result);
  return name ? find_case(run, *name) : nullptr;
}

}  // namespace stencilbench::inline results
