#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/tuning/schedule_file.hpp"

namespace stencilbench::inline driver {

/// The last step of planning, and the only one in which code depends on more than the program and the target: gives
/// cases their schedules from the files of --schedules, and backs off GPU code that the vendor's compiler spills.
class Refiner {
 public:
  /// Throws a UserError for a bad file.
  Refiner(const Matrix& matrix, const PlanOptions& options, Progress& progress);

  /// Works on the groups that have been added since the last call, which must be on this mesh.
  void refine(std::vector<Group>& groups, const Mesh& mesh);
  /// Tells the user which cases the files did not fit.
  void conclude();

 private:
  void use_files(Case& generated, const Mesh& mesh);
  void avoid_spills(const std::vector<Case*>& cases, const Mesh& mesh);
  bool finds_compiler_for(const Case& generated);
  void remark(const Case& generated, const std::string& text);

  const Matrix& matrix_;
  const PlanOptions& options_;
  Progress& progress_;
  std::vector<ScheduleEntry> entries_;
  std::size_t groups_done_ = 0;
  std::optional<Compiler> compiler_;
  /// For each remark, the variants that it is about.
  std::map<std::string, std::vector<std::string>> remarks_;
};

}  // namespace stencilbench::inline driver
