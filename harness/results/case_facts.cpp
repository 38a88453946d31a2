#include "results/case_facts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "results/summary.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

/// "" for a detail that does not keep two times from being compared.
std::string plural_of_detail(const DetailKey& key) {
  if (key.name.starts_with(fact::method_prefix)) return key.name.substr(fact::method_prefix.size());
  if (key == fact::grid) return "grids";
  if (key == fact::levels) return "level counts";
  return key == fact::device ? "devices" : "";
}

/// A model such as h100 also stands for the whole name of a device.
bool is_same_device_name(const std::string& one, const std::string& other) {
  const auto has_words = [](const std::string& whole, const std::string& part) {
    return to_lower(" " + whole + " ").find(to_lower(" " + part + " ")) != std::string::npos;
  };
  return has_words(one, other) || has_words(other, one);
}

}  // namespace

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

std::vector<MethodChange> method_changes(const CaseResult& before, const CaseResult& after) {
  std::vector<MethodChange> changes;
  if (before.config || after.config) return changes;
  for (const auto& [key, value] : before.details) {
    const std::string other = case_detail(after, key);
    const std::string what = plural_of_detail(key);
    if (what.empty() || other.empty() || other == value) continue;
    if (key != fact::device || !is_same_device_name(value, other)) changes.push_back({what, value, other});
  }
  return changes;
}

double time_scale(const CaseResult& from, const CaseResult& to) {
  const double old_divisor = case_metric(from, time_divisor_metric).value_or(0);
  const double new_divisor = case_metric(to, time_divisor_metric).value_or(0);
  return old_divisor >= 1 && new_divisor >= 1 ? old_divisor / new_divisor : 1;
}

}  // namespace stencilbench::inline results
