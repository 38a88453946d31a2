// The probe: a plain loop that takes turns with a case's implementations. It moves as many bytes as they must, reads
// and writes in their proportion, and finds the same cache state.
#pragma once

#include <memory>
#include <vector>

#include "device/compiler.hpp"
#include "measure/timing/bench.hpp"

namespace stencilbench::inline measure {

/// For this CPU.
Bundle bandwidth_probe_bundle();
Bundle bandwidth_probe_bundle(const GpuModel& model);

class BandwidthProbe {
 public:
  BandwidthProbe(const Executable& probe, std::int64_t bytes, double written_share, const Team& team, CacheState cache,
                 std::uint64_t placement, Gpu* gpu = nullptr);

  /// What it moves, counted as compulsory bytes are.
  double bytes() const;
  /// Times it as a stencil is timed.
  double time() { return bench_->time(0); }
  double lost_seconds() const { return bench_->lost_seconds(); }

  /// The most additions and multiplications of doubles that the threads do in a second. 0 on a GPU.
  double peak_operations() const { return peak_operations_; }

 private:
  std::int64_t length_;
  Mesh arrays_;
  CallData call_;
  std::vector<Executable> kernels_;
  std::unique_ptr<Bench> bench_;
  double peak_operations_ = 0;
};

}  // namespace stencilbench::inline measure
