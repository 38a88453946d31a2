// The bandwidth probe: plain streaming kernels that take turns with a case's implementations, at a like size and in
// the same cache state. The fastest of them is what the case's share of bandwidth is a share of.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/compiler.hpp"
#include "measure/timing/bench.hpp"

namespace stencilbench::inline measure {

/// The probe's streaming kernels, for this CPU.
Bundle bandwidth_probe_bundle();
Bundle bandwidth_probe_bundle(const GpuModel& model);

class BandwidthProbe {
 public:
  /// Takes arrays of about `bytes`, and tries each kernel on them to find the fastest.
  BandwidthProbe(const Executable& probe, std::int64_t bytes, const Team& team, CacheState cache,
                 std::uint64_t placement, Gpu* gpu = nullptr);

  const char* kernel() const;
  /// What that kernel moves, counted as compulsory bytes are.
  double bytes() const { return bytes_of(fastest_); }
  /// Times that kernel as a stencil is timed.
  double time() { return bench_->time(fastest_); }
  double lost_seconds() const { return bench_->lost_seconds(); }

 private:
  double bytes_of(std::size_t kernel) const;

  Mesh arrays_;
  CallData call_;
  std::vector<Executable> kernels_;
  std::unique_ptr<Bench> bench_;
  std::size_t fastest_ = 0;
};

}  // namespace stencilbench::inline measure
