#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "driver/planning/recipe.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline driver {

/// Backs GPU code off, a step at a time, until the vendor's compiler no longer spills registers. A kernel that spills
/// gets one level a thread, and then ever looser launch bounds. If that does not suffice, the program is fused less.
/// What the user asked for by name stays: the levels of a thread, the block, and any fusion mode but `on`.
/// The steps follow from the compiler's figures alone, so one compiler always gives the same code.
class RegisterFeedback {
 public:
  /// Starts from the optimizer's own code. The arguments must outlive it.
  RegisterFeedback(const Recipe& recipe, const Mesh& mesh, const OptimizeFunction& optimize_with);

  /// Takes the figures of draft(). Returns true if there is a new draft to compile. Otherwise draft() is the first that
  /// spilled least.
  bool respond(const std::vector<KernelResources>& figures);
  const Draft& draft() const { return draft_; }

 private:
  bool back_off(const KernelResources& figures);
  bool fuse_less(int spill_bytes);

  const Recipe& recipe_;
  const Mesh& mesh_;
  const OptimizeFunction& optimize_with_;
  Draft draft_;
  std::size_t pipelines_tried_ = 0;
  std::optional<Draft> best_;
  int least_spill_bytes_ = std::numeric_limits<int>::max();
};

/// The sum over the kernels.
int spill_bytes_of(const std::vector<KernelResources>& figures);

}  // namespace stencilbench::inline driver
