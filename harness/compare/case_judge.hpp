#pragma once

#include <string>
#include <vector>

#include "compare/comparison.hpp"
#include "compare/matching.hpp"

namespace stencilbench::inline compare {

/// Judges single cases of two runs, each by the best evidence that it has. The runs must outlive it.
class CaseJudge {
 public:
  CaseJudge(const Run& base, const Run& candidate, const CompareOptions& options)
      : base_(base), candidate_(candidate), options_(options) {}

  Method method_for(const CasePair& pair) const;
  CaseComparison compare(const CasePair& pair, const DecisionRule& rule) const;

  /// Which of "machines", "timing methods", "thread counts", "cache states" and the parts of an import's method are
  /// known to differ between the two cases.
  std::vector<std::string> mismatches(const CasePair& pair) const;
  /// Whether the compiler or the harness runtime differs, which changes both sides of a replay alike.
  bool toolchain_differs() const;

 private:
  const Replay* replay_of(const CaseResult& candidate) const;
  bool is_identical(const CasePair& pair) const;
  void compare_paired(const CasePair& pair, const DecisionRule& rule, CaseComparison& result) const;
  void heed_replaced_dependencies(const CasePair& pair, const DecisionRule& rule, CaseComparison& result) const;
  void compare_stored(const CasePair& pair, const DecisionRule& rule, CaseComparison& result) const;

  const Run& base_;
  const Run& candidate_;
  CompareOptions options_;
};

}  // namespace stencilbench::inline compare
