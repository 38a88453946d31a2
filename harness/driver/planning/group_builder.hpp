#pragma once

#include <string>
#include <vector>

#include "driver/planning/implementation_source.hpp"

namespace stencilbench::inline driver {

/// Describes one workload as a group, and asks the sources for its cases.
struct GroupBuilder {
  /// `settings` are the values of --set, which the workload does not hold yet. Where a stencil's mistake is a
  /// UserError, a GT4Py program's gives a broken group.
  Group build(const Target& target, const SelectedVariant& selected, const Mesh& mesh, const std::string& grid_identity,
              const Workload& workload, const Scalars& settings) const;
  /// The generated cases that it would have had, each failed. `settings` are those of --set, as NAME=VALUE.
  Group build_broken(const Target& target, const BrokenVariant& broken, const std::string& grid_identity,
                     const Workload& workload, const std::vector<std::string>& settings = {}) const;

  const ImplementationSources& sources;
  PlanContext context;
};

}  // namespace stencilbench::inline driver
