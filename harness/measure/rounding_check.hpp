// In float, correct code can miss an output's tolerance: where terms cancel, and where a comparison falls the other
// way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "measure/inputs.hpp"
#include "measure/point_evaluator.hpp"

namespace stencilbench {

/// Tells such points of one output from wrong ones. It costs nothing until it is asked.
class RoundingCheck {
 public:
  RoundingCheck(const ir::Program& program, const Inputs& inputs, const CallData& call, std::string output,
                const Team& team);
  RoundingCheck(const RoundingCheck&) = delete;
  RoundingCheck& operator=(const RoundingCheck&) = delete;

  /// Whether the formulas can give this value at that offset. Nothing when no more points can be afforded.
  std::optional<bool> explains(std::int64_t offset, double value);

 private:
  const ir::Program& program_;
  const Inputs& inputs_;
  const CallData& call_;
  std::string output_;
  const Team& team_;
  Fields on_entry_;
  std::optional<PointEvaluator> formulas_;
};

}  // namespace stencilbench
