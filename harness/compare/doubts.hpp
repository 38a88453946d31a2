// Reasons why two sides' times may differ, or agree, whatever their code is.
#pragma once

#include <string>
#include <vector>

#include "results/records.hpp"

namespace stencilbench::inline compare {

/// Says which inputs decide the work although nobody described them, or differ between the sides. "" if none does.
/// A replay gives both sides the candidate's inputs.
std::string doubt_about_inputs(const CaseResult& base, const CaseResult& candidate, bool is_replayed);

/// What the base's code got from outside in its own run, but got otherwise in the replay.
struct ReplacedDependencies {
  /// What comes with the system or the compiler.
  std::vector<std::string> of_toolchain;
  std::vector<std::string> of_user;
};
ReplacedDependencies replaced_dependencies(const CaseResult& base, const CaseResult& candidate, bool same_toolchain);

}  // namespace stencilbench::inline compare
