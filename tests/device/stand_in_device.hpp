#pragma once

#include "device/kernels.hpp"
#include "device/vendor/devices.hpp"
#include "support/text.hpp"
#include "testing/gpu_stand_ins.hpp"
#include "testing/testing.hpp"

namespace stencilbench {

/// A stand-in driver in this process. The test fails if it is misused, or if anything is not given back.
class StandInDevice : public ::testing::Test {
 protected:
  explicit StandInDevice(GpuVendor vendor) : vendor_(vendor) { reset(); }
  void TearDown() override { EXPECT_EQ(faults(), expected_faults_); }

  void reset() const { reinterpret_cast<void (*)()>(load_symbol(library_, "stand_in_reset"))(); }
  std::string faults() const { return text_from("stand_in_faults"); }
  /// A line for each call so far. What the device has carried out during one is in angle brackets.
  std::string trace() const { return text_from("stand_in_trace"); }
  std::size_t bytes_moved() const {
    return reinterpret_cast<std::size_t (*)()>(load_symbol(library_, "stand_in_bytes_moved"))();
  }

  const GpuVendor vendor_;
  const bool is_cuda_ = vendor_ == GpuVendor::nvidia;
  const std::string arch_ = is_cuda_ ? "h100" : "mi300a";
  std::string expected_faults_;

 private:
  std::string text_from(const char* name) const {
    return reinterpret_cast<const char* (*)()>(load_symbol(library_, name))();
  }

  const ScopedStandIns stand_ins_;
  const std::string library_ =
      stand_in_variables().at(is_cuda_ ? "STENCILBENCH_CUDA_DRIVER" : "STENCILBENCH_HIP_RUNTIME");
};

class EitherStandIn : public ::testing::WithParamInterface<GpuVendor>, public StandInDevice {
 protected:
  EitherStandIn() : StandInDevice(GetParam()) {}
};

#define ON_BOTH_STAND_INS(suite)                                                            \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values(GpuVendor::nvidia, GpuVendor::amd), \
                           [](const auto& test) { return test.param == GpuVendor::nvidia ? "cuda" : "hip"; })

inline void put_values(Gpu& gpu, DeviceAddress address, const std::vector<double>& values) {
  gpu.upload(address, std::as_bytes(std::span(values)));
}

inline std::vector<double> values_at(Gpu& gpu, DeviceAddress address, std::size_t count) {
  std::vector<double> values(count);
  gpu.download(std::as_writable_bytes(std::span(values)), address);
  return values;
}

inline void PrintTo(GpuVendor vendor, std::ostream* out) { *out << (vendor == GpuVendor::nvidia ? "cuda" : "hip"); }

}  // namespace stencilbench
