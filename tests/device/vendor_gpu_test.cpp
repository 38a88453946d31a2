#include <sched.h>

#include <bit>
#include <set>
#include <thread>

#include "device/vendor/driver.hpp"
#include "sample_kernels.hpp"
#include "stand_in_device.hpp"
#include "target/cpu.hpp"

namespace stencilbench {
namespace {

using ::testing::ContainsRegex;
using ::testing::Each;

ReadyLaunch appending(DeviceAddress values, double digit, int stream = 0, std::vector<int> after = {}) {
  return {"append",  {1, 1, 1},
          {4, 1, 1}, {{.bits = values}, {.bits = 3}, {.bits = std::bit_cast<std::uint64_t>(digit)}, {.bits = 0}},
          stream,    std::move(after)};
}

class VendorDevice : public EitherStandIn {
 protected:
  Executable sample(int streams = 1) const {
    Executable executable = Compiler().build(gpu_bundle(arch_, sample_kernels), "the sample");
    executable.bundle.streams = streams;
    return executable;
  }
};
ON_BOTH_STAND_INS(VendorDevice);

/// With four zeros on the device, of which appending() changes three.
class OpenDevice : public VendorDevice {
 protected:
  OpenDevice() { clear(); }
  void TearDown() override {
    memory_.reset();
    gpu_.reset();
    VendorDevice::TearDown();
  }

  void clear() const { put_values(*gpu_, address_, {0, 0, 0, 0}); }
  std::vector<double> values() const { return values_at(*gpu_, address_, 4); }

  std::unique_ptr<Gpu> gpu_ = open_device(vendor_, 0);
  std::unique_ptr<DeviceMemory> memory_ = gpu_->allocate(4 * sizeof(double));
  const DeviceAddress address_ = memory_->address();
};
ON_BOTH_STAND_INS(OpenDevice);

TEST_P(VendorDevice, IsDescribedWithoutAContext) {
  const DeviceInfo device = describe_device(vendor_, 0);
  EXPECT_THAT(device.name, HasSubstr("stand-in"));
  EXPECT_EQ(device.architecture, is_cuda_ ? "sm_90" : "gfx942");
  EXPECT_EQ(device.model, arch_);
  EXPECT_EQ(device.driver_version, is_cuda_ ? "CUDA 12.4" : "HIP 6.3");
  EXPECT_EQ(device.memory_bytes, 16.0 * 1024 * 1024 * 1024);
  EXPECT_EQ(device.chiplets, is_cuda_ ? 1 : 6);
  EXPECT_THAT(trace(), Not(ContainsRegex("Ctx|SetDevice")));

  const ScopedVariable named("STAND_IN_MODEL", is_cuda_ ? "NVIDIA GH200 120GB" : "AMD Radeon Graphics");
  const ScopedVariable units("STAND_IN_UNITS", "304");
  EXPECT_EQ(describe_device(vendor_, 0).model, is_cuda_ ? "gh200" : "mi300x");
  const ScopedVariable unknown("STAND_IN_ARCH", is_cuda_ ? "sm_120" : "gfx950");
  EXPECT_EQ(describe_device(vendor_, 0).architecture, is_cuda_ ? "sm_120" : "gfx950");
  EXPECT_EQ(describe_device(vendor_, 0).model, "");
}

TEST_P(VendorDevice, IsChosenByNumber) {
  const ScopedVariable two("STAND_IN_DEVICES", "2");
  EXPECT_THAT(describe_device(vendor_, 1).name, HasSubstr("stand-in 1"));
  const auto second = open_device(vendor_, 1);
  const auto first = open_device(vendor_, 0);
  second->allocate(8);
  std::thread([&] { second->allocate(0); }).join();
  EXPECT_THAT(trace(), AllOf(HasSubstr("on device 1"), Not(HasSubstr("on device 0"))));
  for (const int index : {-1, 2})
    EXPECT_THAT(user_error_of([&] { open_device(vendor_, index); }), HasSubstr("it finds 2 GPUs, numbered from 0"));
}

TEST_P(VendorDevice, SaysWhatIsMissing) {
  const auto complaint = [&] { return user_error_of([&] { describe_device(vendor_, 0); }); };
  const char* variable = is_cuda_ ? "STENCILBENCH_CUDA_DRIVER" : "STENCILBENCH_HIP_RUNTIME";
  const ScopedVariable none("STAND_IN_DEVICES", "0");
  EXPECT_THAT(complaint(), HasSubstr("is installed, but finds no GPU"));
  const ScopedVariable another(variable, stand_in_variables().at("STENCILBENCH_NVRTC"));
  EXPECT_THAT(complaint(), ContainsRegex("has no function (cu|hip)Init"));
  const ScopedVariable absent(variable, "/nowhere/driver.so");
  EXPECT_THAT(complaint(), AllOf(HasSubstr(variable), HasSubstr("/nowhere/driver.so")));
}

TEST_P(OpenDevice, MovesMemory) {
  const auto other = gpu_->allocate(1000);
  put_values(*gpu_, other->address(), {1, 2, 3});
  gpu_->copy(address_ + 8, other->address() + 8, 16);
  gpu_->copy(address_, 0, 0);
  EXPECT_THAT(values(), ElementsAre(0, 2, 3, 0));
  EXPECT_THAT(user_error_of([&] { gpu_->allocate(std::size_t{1} << 40U); }), HasSubstr("is out of memory"));
}

TEST_P(OpenDevice, RunsAllLaunchesOrOne) {
  ReadyLaunch cube = appending(address_, 2);
  cube.grid = {1, 2, 2};
  cube.block = {1, 1, 1};
  ReadyLaunch empty = appending(address_, 9);
  empty.grid = {5, 0, 1};
  const auto program = gpu_->load(sample(), {appending(address_, 1), empty, cube, {"idle", {1, 1, 1}, {8, 8, 1}}});
  program->run();
  EXPECT_THAT(values(), ElementsAre(12, 12, 12, 0));
  for (const std::size_t launch : {2, 1, 0}) program->run(launch);
  EXPECT_THAT(values(), ElementsAre(1221, 1221, 1221, 0));
}

TEST_P(OpenDevice, KeepsKernelsOfOneNameApart) {
  const auto first = gpu_->load(sample(), {appending(address_, 1)});
  const char* other = "extern \"C\" __global__ void append(int place, double* values) { values[place] = 5; }";
  const auto second = gpu_->load(Compiler().build(gpu_bundle(arch_, other), "the other"),
                                 {{"append", {1, 1, 1}, {1, 1, 1}, {{.bits = 3}, {.bits = address_}}}});
  second->run();
  first->run();
  EXPECT_THAT(values(), ElementsAre(1, 1, 1, 5));
}

TEST_P(OpenDevice, OrdersStreamsAlsoThroughAnEmptyLaunch) {
  ReadyLaunch empty = appending(address_, 9, 0, {1});
  empty.grid[0] = 0;
  const auto ordered = gpu_->load(sample(3), {appending(address_, 1, 1), appending(address_, 2, 2, {0}), empty,
                                              appending(address_, 3, 1, {2}), appending(address_, 4, 0, {3})});
  const auto unordered = gpu_->load(sample(2), {appending(address_, 1, 0), appending(address_, 2, 1)});
  std::set<double> outcomes;
  for (const char* first : {"newest", "oldest"}) {
    const ScopedVariable schedule("STAND_IN_FIRST_STREAM", first);
    clear();
    ordered->run();
    EXPECT_EQ(values()[0], 1234);
    clear();
    unordered->run();
    outcomes.insert(values()[0]);
  }
  EXPECT_THAT(outcomes, ElementsAre(12, 21));
  EXPECT_THROW(gpu_->load(sample(2), {appending(address_, 1, 2)}), InternalError);
}

TEST_P(OpenDevice, RefusesCodeThatIsNotForIt) {
  const auto complaint = [&](const Executable& executable, const std::string& kernel) {
    return user_error_of([&] { gpu_->load(executable, {{kernel}}); });
  };
  Executable other = Compiler().build(gpu_bundle(is_cuda_ ? "a100" : "mi250x", sample_kernels), "the sample");
  EXPECT_THAT(complaint(other, "idle"), ContainsRegex("built for (sm_80|gfx90a), but .* use --arch " + arch_));
  other.bundle.arch = arch_;
  EXPECT_THAT(complaint(other, "idle"), ContainsRegex("does not take the compiled code.*ModuleLoadData.*209"));
  EXPECT_THAT(complaint(sample(), "absent"), HasSubstr("cannot find the kernel 'absent'"));
}

TEST_P(OpenDevice, TimesAllStreamsWithNoWaitOnTheHost) {
  const auto program = gpu_->load(sample(2), {appending(address_, 7, 1)});
  for (const char* first : {"newest", "oldest"}) {
    const ScopedVariable schedule("STAND_IN_FIRST_STREAM", first);
    program->time([&] { clear(); }, true);
    const std::size_t earlier = trace().size();
    EXPECT_GT(program->time([&] { clear(); }, true), 0);
    const std::string flush = is_cuda_ ? "100 MiB" : "560 MiB";
    EXPECT_THAT(trace().substr(earlier),
                AllOf(ContainsRegex("HtoD.*Async " + flush + ".*<sb_read_clock>.*<time>.*Kernel append"),
                      ContainsRegex("EventRecord\n[a-zA-Z]+Synchronize <append> <time>.*<sb_read_clock>"),
                      Not(ContainsRegex("Alloc|Malloc|Create"))));
    EXPECT_THAT(values(), ElementsAre(7, 7, 7, 0));
  }
  const std::size_t earlier = trace().size();
  program->time([] {}, false);
  EXPECT_THAT(trace().substr(earlier), Not(HasSubstr("Memset")));
}

TEST_P(OpenDevice, TimesARoutineToItsEndAlsoInANonBlockingStream) {
  const Driver driver(vendor_);
  DriverHandle stream = 0;
  driver.create_stream(&stream, driver_constant::non_blocking_stream);
  const std::string image = read_file(sample().object, 1 << 24);
  DriverHandle module = 0;
  DriverHandle append = 0;
  driver.load_module(&module, image.data());
  driver.get_function(&append, module, "append");
  std::array<std::uint64_t, 2> words = {address_, 0};
  std::array<void*, 4> on_no_values = {words.data(), &words[1], &words[1], &words[1]};
  const auto program = gpu_->load_routine(
      [&] { driver.launch(append, 20'000, 1, 1, 64, 1, 1, 0, stream, on_no_values.data(), nullptr); }, arch_, {});
  program->time([] {}, false);
  const std::size_t earlier = trace().size();
  program->time([] {}, false);
  EXPECT_THAT(trace().substr(earlier), ContainsRegex("Synchronize <append>\n[a-z]+EventRecord <time>"));
  EXPECT_THAT(program->remarks().warning, HasSubstr("includes a wait on the host"));
  const ScopedVariable slow("STAND_IN_SLOW_READINGS", "1000");
  program->time([] {}, false);
  EXPECT_THAT(program->remarks().warning, AllOf(HasSubstr("includes a wait on the host"), HasSubstr("as slowly as")));
  driver.destroy_stream(stream);
  driver.unload_module(module);
  expected_faults_ = is_cuda_ ? "leaked context\n" : "";
}

TEST_P(OpenDevice, TimesUnderAToolThatMakesLaunchesWaitAndWithAnEarlyHip) {
  const ScopedVariable waiting("STAND_IN_LAUNCHES_WAIT", "1");
  const ScopedVariable early("STAND_IN_HIP_RELEASE", "5");
  EXPECT_GT(gpu_->load(sample(), {appending(address_, 1)})->time([] {}, false), 0);
}

TEST_P(OpenDevice, DropsThrottledTries) {
  // One reading warms up, and each try takes two: so the second try has a slow one only before the work.
  const ScopedVariable slow("STAND_IN_SLOW_READINGS", "4");
  const auto program = gpu_->load(sample(), {appending(address_, 1)});
  program->run();
  int tries = 0;
  program->time([&] { ++tries; }, false);
  EXPECT_EQ(tries, 3);
  EXPECT_EQ(program->remarks().warning, "");
}

TEST_P(OpenDevice, AClockThatStaysSlowCostsAFewTriesOnceAndAWarning) {
  const auto program = gpu_->load(sample(), {appending(address_, 1)});
  const auto other = gpu_->load(sample(), {appending(address_, 2)});
  program->run();
  const ScopedVariable slow("STAND_IN_SLOW_READINGS", "1000");
  int tries = 0;
  for (int sample = 0; sample < 10; ++sample) EXPECT_GT(program->time([&] { ++tries; }, false), 0);
  EXPECT_EQ(tries, 13);
  EXPECT_THAT(program->remarks().warning, HasSubstr(is_cuda_ ? "40% of its nominal" : "40% of its peak"));
  EXPECT_FALSE(program->remarks().empty_nest_seconds);

  // That is throttled for CUDA, but usual under HIP's peak.
  const ScopedVariable less_slow("STAND_IN_SLOW_PERCENT", "65");
  other->time([] {}, false);
  EXPECT_EQ(other->remarks().warning.empty(), !is_cuda_);
}

TEST_P(OpenDevice, TakesAnotherLimitForTheClock) {
  const auto program = gpu_->load(sample(), {appending(address_, 1)});
  const ScopedVariable slow("STAND_IN_SLOW_READINGS", "1000");
  const ScopedVariable nonsense("STENCILBENCH_MIN_CLOCK_PERCENT", "most");
  EXPECT_THAT(user_error_of([&] { program->time([] {}, false); }),
              HasSubstr("is 'most', but must be a number from 0 to 100"));
  const ScopedVariable lenient("STENCILBENCH_MIN_CLOCK_PERCENT", "35");
  program->time([] {}, false);
  EXPECT_EQ(program->remarks().warning, "");
}

TEST_P(VendorDevice, IsNotOpenedOnAPinnedThread) {
  std::thread([&, processors = host_cpu().processors] {
    pin_this_thread(processors[0]);
    open_device(vendor_, 0);
    cpu_set_t allowed;
    ASSERT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    EXPECT_EQ(CPU_COUNT(&allowed), std::ssize(processors));
  }).join();
}

TEST(GpuModels, TheH200HasALargerL2ThanTheH100) {
  EXPECT_EQ(gpu_model_named("h200").l2_mib, 60);
  EXPECT_EQ(gpu_model_named("h100").l2_mib, 50);
}

TEST_P(VendorDevice, ReportsAFailureOfAnyCallAndGivesEverythingBack) {
  const Executable executable = sample(2);
  const auto use = [&] {
    const auto gpu = open_device(vendor_, 0);
    const auto memory = gpu->allocate(64);
    const DeviceAddress address = memory->address();
    const auto program = gpu->load(executable, {appending(address, 1, 1), appending(address, 2, 0, {0})});
    program->time([&] { put_values(*gpu, address, {0, 0, 0}); }, true);
    gpu->copy(address + 32, address, 24);
    EXPECT_THAT(values_at(*gpu, address + 32, 3), Each(12));
  };
  use();
  const std::string whole = trace();
  const auto expect_used = [&](const char* name) { EXPECT_THAT(whole, HasSubstr(name)); };
#define EXPECT_USED(member, cuda, hip, parameters) expect_used(is_cuda_ ? #cuda : #hip);
  STENCILBENCH_SHARED_DRIVER_FUNCTIONS(EXPECT_USED)

  int number = 0;
  for (const std::string& call : split(whole, '\n')) {
    reset();
    const ScopedVariable failing("STAND_IN_FAIL", std::to_string(++number));
    ::testing::internal::CaptureStderr();
    std::string said = user_error_of(use);
    said += ::testing::internal::GetCapturedStderr();
    // Early releases refuse this attribute, so a refusal is no failure.
    if (call != "hipDeviceGetAttribute 10017") {
      EXPECT_THAT(said, HasSubstr(split(call, ' ')[0] + " failed with")) << "call " << number;
    }
    ASSERT_EQ(faults(), "") << "call " << number << ", " << call;
  }
}

// Otherwise the tests above would prove little.
TEST_P(VendorDevice, TheStandInNoticesMisuse) {
  const auto complaint_about = [&](const std::function<void(Gpu&, const Driver&, DeviceAddress)>& misuse) {
    reset();
    ::testing::internal::CaptureStderr();
    user_error_of([&] {
      const auto gpu = open_device(vendor_, 0);
      misuse(*gpu, Driver(vendor_), gpu->allocate(32)->address());
    });
    ::testing::internal::GetCapturedStderr();
    return faults();
  };
  const auto launching = [&](const std::function<void(ReadyLaunch&)>& change) {
    return complaint_about([&](Gpu& gpu, const Driver&, DeviceAddress address) {
      ReadyLaunch launch = appending(address, 1);
      change(launch);
      gpu.load(sample(), {launch})->run();
    });
  };
  EXPECT_THAT(complaint_about([](Gpu&, const Driver& driver, DeviceAddress at) { driver.allocate(&at, 8); }),
              "leaked memory\n");
  EXPECT_THAT(complaint_about([](Gpu&, const Driver& driver, DeviceAddress at) { driver.free(at); }),
              HasSubstr("unknown or destroyed memory"));
  EXPECT_THAT(complaint_about([](Gpu&, const Driver& driver, DeviceAddress at) { driver.fill(at, 0, 8, 77); }),
              HasSubstr("unknown or destroyed stream"));
  EXPECT_THAT(complaint_about([](Gpu& gpu, const Driver&, DeviceAddress at) { put_values(gpu, at + 32, {1}); }),
              HasSubstr("outside all live allocations"));
  EXPECT_THAT(launching([&](ReadyLaunch& launch) { launch.arguments[0].bits = 4096; }), HasSubstr("outside all live"));
  EXPECT_THAT(launching([](ReadyLaunch& launch) { launch.grid[1] = 65536; }), HasSubstr("a grid out of range"));
  EXPECT_THAT(launching([](ReadyLaunch& launch) { launch.block[0] = 65; }), HasSubstr("launch bounds"));
  reset();
}

}  // namespace
}  // namespace stencilbench
