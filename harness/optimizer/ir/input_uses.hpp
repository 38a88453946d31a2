#pragma once

#include <map>
#include <set>
#include <string>

#include "optimizer/ir/program.hpp"

namespace stencilbench::ir {

/// What a program does with its fields and scalars, directly or through its steps.
struct InputUses {
  std::set<std::string> read;
  /// By step and output: the inputs that its formula leads to.
  std::map<std::string, std::set<std::string>> by_result;
  /// By input: the bounds, conditions and offsets that it leads to.
  std::map<std::string, std::set<Digest>> decisions;
  /// The int scalars that are compared with the level.
  std::set<std::string> level_thresholds;
};

InputUses input_uses_of(const Program& program);

}  // namespace stencilbench::ir
