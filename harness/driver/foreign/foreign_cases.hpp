// Gives each call a case for each foreign implementation of its stencil.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "driver/foreign/source.hpp"
#include "driver/planning/plan.hpp"

namespace stencilbench::inline driver {

class ForeignCases {
 public:
  /// Takes the values of --foreign. Throws a UserError for one that leads to no implementation.
  explicit ForeignCases(const std::vector<std::string>& values);

  /// Those of the stencils in `home` that there is code for. Throws a UserError if there is code, but for none of them.
  std::vector<std::string> shipped_stencils(const std::filesystem::path& home) const;

  /// `shared` is what the group's cases have in common. Code that cannot be bound gets a failed case, for settle().
  void add_to(Group& group, const CaseResult& shared, const ForeignCall& call);
  /// Once all groups are there: records what is left out. Throws a UserError for a value of --foreign that adds
  /// nothing.
  void settle(Plan& plan, Progress& progress) const;

 private:
  std::string why_unused(const ForeignSource& source) const;
  void require_use_of(const std::filesystem::path& given) const;

  std::vector<std::shared_ptr<const ForeignSource>> sources_;
  std::set<const ForeignSource*> bound_;
  /// For those whose stencil is selected: why they could not serve in some call.
  std::map<const ForeignSource*, std::string> obstacles_;
};

/// Says so now, and keeps it for the reports.
void leave_out(Plan& plan, const Group& call, const std::string& reason, Progress& progress);

/// Gives the group's foreign cases their names. Folders' names come into them only where two would be the same.
void name_foreign_cases(Group& group);
/// Where several builds of one cache fit a call, those that the baseline has keep their names there, but a single new
/// one takes the name that carries the history on. Dates may have been lost in a copy.
void name_builds_after(const Run& baseline, Group& group);

}  // namespace stencilbench::inline driver
