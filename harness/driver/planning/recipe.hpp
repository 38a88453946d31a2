#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "optimizer/ir/program.hpp"
#include "optimizer/options.hpp"
#include "results/axes.hpp"

// Generates a case's code again with other choices than the optimizer's own.
namespace stencilbench::inline driver {

/// How code differs from what the optimizer makes by itself.
struct Tuning {
  /// Empty for the case's own mode.
  std::string fusion;
  /// Further passes to leave out.
  std::set<std::string> without;
  /// By kernel, the choices that differ from those of the passes.
  std::map<std::string, ScheduleChoices> kernels;

  /// The part that decides which kernels there are.
  Tuning pipeline() const { return {fusion, without, {}}; }
  bool empty() const { return *this == Tuning(); }
  bool operator==(const Tuning&) const = default;
};

/// Such as "fusion greedy; compute_vn: prefetch_distance 8".
std::string describe_tuning(const Tuning& tuning);

/// What a generated case was made from.
struct Recipe {
  ir::Program program;
  /// Without a mesh, which does not outlive planning.
  OptimizerOptions options;
  Backend backend = Backend::cpu;
  /// The options of the matrix that shaped the code, as in the case's name.
  Axes axes;
  Tuning tuning;
};

/// Runs the optimizer, and may say what it did.
using OptimizeFunction =
    std::function<ir::Program(const ir::Program&, const OptimizerOptions&, std::string& explanation)>;

/// An optimized program whose schedules can still be changed. The recipe must outlive it.
class Draft {
 public:
  /// Runs the passes that `pipeline` asks for, and ignores its choices for kernels.
  Draft(const Recipe& recipe, const Mesh& mesh, const Tuning& pipeline, const OptimizeFunction& optimize_with = {});

  const ir::Program& program() const { return program_; }
  /// As in the launch plan. Kernels are numbered in this order.
  const std::vector<std::string>& kernel_names() const { return names_; }

  /// Changes a kernel's schedule, or else says why the kernel cannot follow these choices.
  std::optional<std::string> choose(std::size_t kernel, const ScheduleChoices& choices);
  /// Records a decision, as a pass would.
  void note(const std::string& pass, const std::string& text);

  Tuning tuning() const;
  Bundle bundle() const;
  const std::string& explanation() const { return explanation_; }

 private:
  const Recipe* recipe_;
  Tuning pipeline_;
  std::string explanation_;
  ir::Program program_;
  std::vector<Schedule> schedules_of_passes_;
  std::vector<std::string> names_;
};

}  // namespace stencilbench::inline driver
