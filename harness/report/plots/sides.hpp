// The implementations that can stand on either side of a speedup.
#pragma once

#include <string>
#include <vector>

#include "report/plots/sections.hpp"

namespace stencilbench::inline report {

/// One implementation of many calls.
struct Side {
  /// "fusion=on" and its like, "foreign=NAME", "bundle=NAME" or "reference".
  std::string name;
  CaseList cases;
};

std::string side_name(const CaseResult& result);

/// Whether a user's word stands for the case's side: its name, or either half of that, as in "on" or "foreign".
bool names_side(const std::string& word, const CaseResult& result);

/// The sides that the word stands for, without the cases of sweeps. Foreign implementations that never meet in one call
/// make one side, "foreign".
std::vector<Side> sides_named(const Section& section, const std::string& word);

/// Generated code in its main fusion mode, and then each foreign implementation.
std::vector<Side> usual_sides(const Section& section);

}  // namespace stencilbench::inline report
