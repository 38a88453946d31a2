#pragma once

#include <optional>

#include "compare/verdict.hpp"
#include "results/records.hpp"

namespace stencilbench {

/// A figure, and its 95% interval if the samples are enough for one.
struct Measured {
  double value = 0;
  std::optional<Interval> interval;

  Measured times(double factor) const;
  Measured reciprocal() const;
};

/// The median, with an interval over the processes. Nothing for a case without usable times.
std::optional<Measured> measured_seconds(const CaseResult& result);

/// The time of `slow` over that of `fast`, for cases of one run: paired by round, as in the table of `run`.
std::optional<Measured> paired_speedup(const CaseResult& slow, const CaseResult& fast);

/// The same for cases of two runs. If `slow` has a single time, the interval is that of `fast` alone.
std::optional<Measured> unpaired_speedup(const CaseResult& slow, const CaseResult& fast);

}  // namespace stencilbench
