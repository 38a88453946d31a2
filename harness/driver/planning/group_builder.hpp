#pragma once

#include <string>
#include <vector>

#include "driver/foreign/foreign_cases.hpp"
#include "driver/planning/plan.hpp"
#include "driver/planning/targets.hpp"

namespace stencilbench::inline driver {

/// Makes the cases of one workload: a generated one for each build, the user's edited bundles, foreign code, and the
/// reference.
class GroupBuilder {
 public:
  GroupBuilder(const Matrix& matrix, const PlanOptions& options, Progress& progress);

  /// `settings` are the values of --set, which the workload does not hold yet. Where a stencil's mistake is a
  /// UserError, a GT4Py program's gives a broken group.
  Group build(const Target& target, const SelectedVariant& selected, const Mesh& mesh, const std::string& grid_identity,
              const Workload& workload, const Scalars& settings);
  /// The generated cases that it would have had, each failed. `settings` are those of --set, as NAME=VALUE.
  Group build_broken(const Target& target, const BrokenVariant& broken, const std::string& grid_identity,
                     const Workload& workload, const std::vector<std::string>& settings) const;

  /// The variants that the edited bundles are for.
  std::vector<std::string> edited_variants() const;
  /// Without --backend and --arch, edited bundles run where they were made for.
  Matrix with_targets_of_bundles(Matrix matrix) const;
  void require_every_bundle_used() const;
  const ForeignCases& foreign() const { return foreign_; }

 private:
  struct Edited {
    std::string folder;
    Bundle bundle;
    std::optional<Bundle> unedited;
    /// The selector of its file, or empty for a shipped stencil.
    std::string origin;
    bool used = false;
  };

  Group build_sound(const Target& target, const SelectedVariant& selected, const Mesh& mesh,
                    const std::string& grid_identity, const Workload& workload, const Scalars& settings);
  std::vector<Build> builds_for(const Target& target) const;
  void add_generated(Group& group, const Target& target, const ir::Program& program, const Mesh& mesh,
                     const CaseResult& shared) const;
  void add_edited(Group& group, const ir::Program& program, const Mesh& mesh, const CaseResult& shared);

  const Matrix& matrix_;
  const PlanOptions& options_;
  Progress& progress_;
  std::vector<Edited> edited_;
  ForeignCases foreign_;
};

}  // namespace stencilbench::inline driver
