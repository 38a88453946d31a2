// The parts of a run's text for the terminal. Each is "" if the run has nothing for it.
#pragma once

#include <optional>
#include <string>

#include "compare/comparison.hpp"
#include "results/records.hpp"

namespace stencilbench::inline report {

/// For each variant, the time of each implementation; then the speedups, spread, GB/s and share of bandwidth of the
/// main one, and the change in `comparison`. Cases that have only compiled or modelled figures are left out.
std::string time_table(const Run& run, const std::optional<Comparison>& comparison);

/// The figures of vendors' compilers and of the cache model, each under a heading that says what they are.
std::string untimed_tables(const Run& run);

/// Names each GPU kernel that spills registers, and says what was changed in those that would have.
std::string spill_report(const Run& run);

/// For each call whose code was swept over more than fusion off and on: its rows from the fastest down, and the winner.
std::string sweep_ranking(const Run& run);

}  // namespace stencilbench::inline report
