#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <vector>

#include "device/kernels.hpp"

namespace stencilbench {

enum class CacheState : std::uint8_t {
  /// No argument is in any cache.
  cold,
  /// The same code has just run on the same data.
  warm,
};

/// Implementations that take turns on one set of arrays.
class Bench {
 public:
  /// The call's fields must be as they are before a call.
  Bench(CallData& call, const Team& team, CacheState cache, std::uint64_t placement);

  /// Binds an implementation and runs it once, which leaves no page or symbol to be loaded later.
  void add(const Executable& implementation, const Scalars& scalars = {});
  std::size_t size() const { return entrants_.size(); }
  const BoundKernels& kernels(std::size_t entrant) const { return entrants_[entrant]; }

  /// Gives updated fields their first values again, so that they never drift, and sets the cache state.
  void prepare(std::size_t entrant);
  /// Prepares, and returns the seconds that one call takes.
  double time(std::size_t entrant);

 private:
  void restore_updated_fields();

  CallData& call_;
  const Team& team_;
  CacheState cache_;
  Temporaries temporaries_;
  std::deque<BoundKernels> entrants_;
  Fields first_values_;
  /// The fields that may be in a cache.
  std::set<const Field*> touched_;
};

/// Has Google Benchmark call `time(entrant)` once for each entrant in each round, in a new random order each round.
/// Returns the seconds by entrant and round.
std::vector<std::vector<double>> time_interleaved(std::size_t entrants, int rounds, std::uint64_t seed,
                                                  const std::function<double(std::size_t)>& time);

}  // namespace stencilbench
