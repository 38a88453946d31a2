#pragma once

#include <map>
#include <string>
#include <vector>

#include "optimizer/ir/program.hpp"

namespace stencilbench::loops {

/// With a column in each lane, a level of a field is scattered over memory. So such a scan works on transposed buffers,
/// in which it is one vector.
struct TransposePlan {
  /// The scan's own steps, and those that earlier scans of its tile left transposed.
  std::vector<std::string> steps;
  /// What is transposed before the level loop, with the levels that it needs.
  std::map<std::string, ir::Range> inputs;
  /// The steps that are transposed back after it.
  std::vector<std::string> results;
};

/// Empty unless the schedule scans across columns.
TransposePlan plan_transposes(const ir::Program& program, const ir::Kernel& kernel, const ir::Map& scan);

}  // namespace stencilbench::loops
