// Matching the times of two runs, either of which may be another tool's.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "report/plots/sections.hpp"

namespace stencilbench::inline report {

/// What keeps the two from being set against each other, or "". Against one of our runs, that includes whatever the
/// other leaves unsaid; against an import, only what both state.
std::string mismatch_between(const Conditions& own, const Conditions& other);

/// Whether an imported case has a time that is not a part of another's.
bool is_whole_timer(const CaseResult& result);
/// A row's label; for an import, what it was mapped to, or its name.
std::string matching_name(const CaseResult& result);

/// The times of another run that some of ours are set against.
class OutsideTimes {
 public:
  /// Takes another tool's times, or those of the implementation that `side` names; without one, those of the
  /// references, or failing that of foreign code. Of several conditions, takes the one that fits.
  OutsideTimes(const Run& run, const std::string& side, const Conditions& wanted);

  /// Absent if the run has no such time.
  const std::optional<Conditions>& conditions() const { return conditions_; }

  /// Says which variants our side has, before anything is looked up.
  void note_own_cases(const RunInfo& info, const CaseList& cases);
  const CaseResult* counterpart(const CaseResult& result) const;
  /// Variants do different amounts of work, so a timer that names none cannot stand for several.
  bool is_ambiguous(const CaseResult& result) const;

 private:
  std::optional<Conditions> conditions_;
  std::map<std::string, const CaseResult*> by_name_;
  /// The names of each stencil's variants.
  std::map<std::string, std::set<std::string>> their_variants_;
  std::map<std::string, std::set<std::string>> own_variants_;
  std::string own_origin_;
};

}  // namespace stencilbench::inline report
