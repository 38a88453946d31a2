#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/planning/targets.hpp"

namespace stencilbench::inline driver {

struct PlanContext {
  const Matrix& matrix;
  const PlanOptions& options;
  Progress& progress;
};

/// The call of a group, while that is being planned.
struct PlannedCall {
  const Target& target;
  const SelectedVariant& selected;
  const Mesh& mesh;
  /// The variant as it was written.
  const ir::Program& program;
  /// What all its cases have in common.
  const CaseResult& shared;
};

/// Somewhere that code for a call comes from. Planning asks each source in turn at each of these steps, and a source
/// sees what those before it have done. Any step may throw a UserError.
class ImplementationSource {
 public:
  explicit ImplementationSource(const PlanContext& context)
      : matrix_(context.matrix), options_(context.options), progress_(context.progress) {}
  virtual ~ImplementationSource() = default;

  /// Fills in what the user left open and its code implies, such as the selectors or the back end.
  virtual void complete(Matrix& /*matrix*/) const {}
  virtual void add_cases(Group& /*group*/, const PlannedCall& /*call*/) {}
  /// Gets the groups of one mesh together, for work that pays in bulk, such as compiling.
  virtual void refine(std::span<Group> /*groups*/, const Mesh& /*mesh*/) {}
  /// Once all groups are there.
  virtual void conclude(Plan& /*plan*/) {}

 protected:
  /// As the user gave it.
  const Matrix& matrix_;
  const PlanOptions& options_;
  Progress& progress_;
};

using ImplementationSources = std::vector<std::unique_ptr<ImplementationSource>>;

/// Expands the matrix into groups, whose cases come from the sources.
Plan plan_with(const ImplementationSources& sources, const PlanContext& context);

}  // namespace stencilbench::inline driver
