#include "results/records.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include "support/error.hpp"

namespace stencilbench::inline results {

std::string case_name(const CaseConfig& config) {
  std::string name = fmt::format("{}.{}/{}/{}/{}/L{}", config.stencil, config.variant, config.implementation,
                                 config.backend, config.grid, config.levels);
  if (config.implementation != "reference") name += "/fusion=" + config.fusion;
  for (const auto& [axis, value] : config.axes) name += fmt::format("/{}={}", axis, value);
  return name;
}

bool names_case(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch((pattern + "[./]*").c_str(), name.c_str(), 0) == 0;
}

std::string status_name(CaseStatus status) {
  switch (status) {
    case CaseStatus::pending: return "pending";
    case CaseStatus::timed: return "timed";
    case CaseStatus::untimed: return "untimed";
    case CaseStatus::empty: return "empty";
    case CaseStatus::failed: return "failed";
  }
  unreachable("a case has no known status");
}

std::optional<CaseStatus> parse_status(std::string_view name) {
  using enum CaseStatus;
  for (const CaseStatus status : {pending, timed, untimed, empty, failed}) {
    if (name == status_name(status)) return status;
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline results
