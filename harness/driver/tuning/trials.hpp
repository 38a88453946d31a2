#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "driver/tuning/moves.hpp"

namespace stencilbench::inline driver {

/// Code that a search may try. It takes part as long as its case is pending.
struct Candidate {
  Moves moves;
  Tuning tuning;
  Case code;

  bool is_live() const { return code.is_pending(); }
};

using Candidates = std::vector<Candidate*>;

/// What a search asks of the machine. Each step fails the candidates that go wrong in it.
class Trials {
 public:
  enum class Care : std::uint8_t {
    /// Validation on the timed call, and short timings.
    screening,
    /// Validation on the other calls, and longer timings.
    confirming,
  };

  virtual ~Trials() = default;

  /// Wall time since some fixed moment.
  virtual double seconds() const = 0;
  /// How many candidates compile in the time of one.
  virtual int parallel_jobs() const = 0;

  /// A candidate that needs too much memory, or whose machine code is an earlier one's, is left untimed.
  virtual void compile(const Candidates& candidates) = 0;
  virtual void validate(const Candidates& candidates, Care care) = 0;
  /// Gives them turns in one fresh process. Returns for each the logarithm of its time over the first's, which means
  /// nothing unless both are still live.
  virtual std::vector<double> time(const Candidates& candidates, Care care) = 0;
};

}  // namespace stencilbench::inline driver
