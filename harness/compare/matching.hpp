#pragma once

#include <vector>

#include "results/aliases.hpp"
#include "results/records.hpp"

namespace stencilbench::inline compare {

/// Points into the two runs. One side is null for a new or a missing case.
struct CasePair {
  const CaseResult* base = nullptr;
  const CaseResult* candidate = nullptr;

  const CaseResult& latest() const { return candidate != nullptr ? *candidate : *base; }
  bool is_reference() const { return latest().is(ImplementationKind::reference); }
};

struct Matching {
  std::vector<CasePair> pairs;
  /// Base cases that are in no pair, because the candidate's patterns or its matrix leave them out.
  int not_selected = 0;
};

/// Pairs cases of the same name, then those that aliases give the same name, then timers mapped to one stencil.
Matching match_cases(const Run& base, const Run& candidate, const Aliases& aliases);

}  // namespace stencilbench::inline compare
