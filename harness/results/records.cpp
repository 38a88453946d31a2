#include "results/records.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

namespace stencilbench::inline results {

std::string case_name(const CaseConfig& config) {
  std::string name = fmt::format("{}.{}/{}/{}/{}/L{}", config.stencil, config.variant, name_of(config.implementation),
                                 config.backend, config.grid, config.levels);
  if (config.implementation != ImplementationKind::reference) name += "/fusion=" + config.fusion_name();
  for (const auto& [axis, value] : config.axes) name += fmt::format("/{}={}", axis, value);
  return name;
}

bool names_case(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch((pattern + "[./]*").c_str(), name.c_str(), 0) == 0;
}

}  // namespace stencilbench::inline results
