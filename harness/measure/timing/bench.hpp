#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "device/gpu.hpp"
#include "measure/validation/spot_checks.hpp"
#include "support/modes.hpp"

namespace stencilbench::inline measure {

/// Implementations that take turns on one set of arrays.
class Bench {
 public:
  virtual ~Bench() = default;

  /// Binds an implementation and runs it once, which leaves no page or symbol to be loaded later.
  /// `scalars` take the place of the call's own.
  virtual void add(const Executable& implementation, const Scalars& scalars) = 0;
  virtual std::size_t size() const = 0;

  /// Gives updated fields and the spots their first values again, sets the cache state, and returns the seconds that
  /// one call takes. With a cold cache on a CPU, that includes writing back what the call left dirty.
  virtual double time(std::size_t implementation) = 0;
  /// The same for a profiler, and for one launch of the plan if one is given. It charges no write-back. On a GPU it
  /// launches nothing else, so it goes by the host's clock and flushes no cache.
  virtual double time_plainly(std::size_t implementation, std::optional<std::size_t> launch) = 0;
  /// The longest that the system kept any thread from running during the last time(). 0 on a GPU.
  virtual double lost_seconds() const { return 0; }
  virtual TimingRemarks remarks(std::size_t /*implementation*/) { return {}; }

  // For checking the results of timed calls, if the bench was made with Outputs::checked.

  virtual const SpotChecks& spots() const = 0;
  /// Gives every output its first values again.
  virtual void reset_outputs() = 0;
  /// The call's fields, with the outputs as the last call left them.
  virtual const Fields& results() = 0;
};

/// Checking takes a copy of each output.
enum class Outputs : std::uint8_t { unchecked, checked };

/// The call's fields must be as they are before a call. Calls with different `placement` lie differently in a CPU's
/// caches.
std::unique_ptr<Bench> make_cpu_bench(CallData& call, const Team& team, CacheState cache, std::uint64_t placement,
                                      Outputs outputs = Outputs::unchecked);
std::unique_ptr<Bench> make_gpu_bench(CallData& call, const Team& team, CacheState cache, Gpu& gpu,
                                      Outputs outputs = Outputs::unchecked);

/// On the GPU if there is one.
inline std::unique_ptr<Bench> make_bench(CallData& call, const Team& team, CacheState cache, std::uint64_t placement,
                                         Gpu* gpu, Outputs outputs = Outputs::unchecked) {
  return gpu != nullptr ? make_gpu_bench(call, team, cache, *gpu, outputs)
                        : make_cpu_bench(call, team, cache, placement, outputs);
}

}  // namespace stencilbench::inline measure
