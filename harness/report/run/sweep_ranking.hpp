#pragma once

#include <string>

#include "results/records.hpp"

namespace stencilbench::inline report {

/// For each call whose code was swept over more than fusion off and on: its rows from the fastest down, and the winner.
/// "" if there is no such call.
std::string sweep_ranking(const Run& run);

}  // namespace stencilbench::inline report
