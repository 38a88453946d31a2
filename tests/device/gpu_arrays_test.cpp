#include "device/gpu_arrays.hpp"

#include <cmath>

#include "device/emulator/emulator.hpp"
#include "measure/timing/bench.hpp"
#include "measure/validation/validator.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"
#include "sample_kernels.hpp"
#include "stand_in_device.hpp"

namespace stencilbench {
namespace {

// 384 cells take rows of 416. Each kernel is one thread.
constexpr const char* kernels_on_resident_arrays = R"(
#define KERNEL(name) extern "C" __global__ void name(double* a, double* b, double* y, double* t)
#define AT(cell, level) [(level) * 416 + (cell)]
void right(double* a, double* b, double* y) {
  for (int k = 0; k < 90; ++k)
    for (int c = 0; c < 384; ++c) y AT(c, k) += a AT(c, k) * b AT(c, k);
}
KERNEL(plain) { right(a, b, y); }
KERNEL(last_bit) { right(a, b, y); y AT(9, 4) *= 1 + 0x1p-52; }
KERNEL(wrong) { right(a, b, y); y AT(383, 89) += 1e-6; }
KERNEL(changes_input) { right(a, b, y); b AT(383, 89) = 7; }
KERNEL(swaps_inputs) { right(a, b, y); const double old = a[1]; a[1] = a[2]; a[2] = old; }
KERNEL(before_input) { right(a, b, y); a[-512] = 0; }
KERNEL(past_output) { right(a, b, y); y AT(511, 90) = 0; }
KERNEL(in_padding) { right(a, b, y); t AT(384, 89) = t AT(383, 89); }
KERNEL(reads_temporary) { right(a, b, y); y AT(9, 4) += 0 * t[5]; }
KERNEL(swallows_nan) { right(a, b, y); for (int c = 0; c < 64; ++c) if (t[c] < -1e20) y AT(9, 4) = t[c]; }
KERNEL(first_call_only) { static int calls = 0; if (calls++ == 0) right(a, b, y); }
)";

class ResidentArrays : public EitherStandIn {
 protected:
  void TearDown() override {
    gpu_.reset();
    EitherStandIn::TearDown();
  }

  Executable code(const std::string& kernel) const {
    Executable executable = built_;
    executable.bundle.arguments = {program_.argument("a"),
                                   program_.argument("b"),
                                   program_.argument("y"),
                                   {"t", Role::temporary, ValueType::real, program_.argument("y").shape}};
    executable.bundle.plan = {{kernel, "", GpuLaunch{{"1", "1", "1"}, {1, 1, 1}, {"a", "b", "y", "t"}}}};
    return executable;
  }

  /// Since the last time, in fields. Padding and guard zones add a tenth.
  double fields_moved() {
    const std::size_t earlier = std::exchange(counted_, bytes_moved());
    return std::floor(static_cast<double>(counted_ - earlier) / (384 * 90 * 8));
  }

  const char* text_ = "in cell,K a\nin cell,K b\ninout cell,K y\ny[c,k] <- y[c,k] + a[c,k]*b[c,k]\n";
  const Stencil stencil_ = short_stencil(text_);
  const ir::Program program_ = short_program(text_);
  const Mesh& mesh_ = small_mesh("torus:16x12");
  const Scalars scalars_ = resolve_scalars(stencil_, stencil_.variants[0], mesh_, 90, InputSet::model,
                                           {{"horizontal_start", 0}, {"horizontal_end", 384}});
  const RandomInputs inputs_{stencil_, mesh_, scalars_, InputSet::test};
  const Executable built_ = Compiler().build(gpu_bundle(arch_, kernels_on_resident_arrays), "the kernels");
  Team team_;
  std::unique_ptr<Gpu> gpu_ = open_device(vendor_, 0);
  std::size_t counted_ = 0;
};
ON_BOTH_STAND_INS(ResidentArrays);

TEST_P(ResidentArrays, GoUpOnceForASetOfInputsAndComeDownOnlyWithOtherBits) {
  const auto arrays = std::make_shared<GpuArrays>(*gpu_, team_);
  const auto moved_by = [&](const Inputs& inputs, const std::vector<std::string>& kernels) {
    Validator validator(program_, inputs, team_, gpu_.get());
    validator.gpu_arrays = arrays;
    validator.expect_from_interpreter();
    for (const std::string& kernel : kernels) EXPECT_EQ(validator.check(code(kernel)), std::nullopt) << kernel;
    return fields_moved();
  };
  EXPECT_EQ(moved_by(inputs_, {"plain", "plain", "plain"}), 3 + 1);
  EXPECT_EQ(moved_by(inputs_, {"plain", "last_bit", "last_bit"}), 2);
  EXPECT_EQ(moved_by(RandomInputs(stencil_, mesh_, scalars_, InputSet::model), {"plain"}), 3 + 1);
  const std::string calls = trace();
  const char* pinning = is_cuda_ ? "cuMemHostAlloc" : "hipHostMalloc";
  EXPECT_EQ(calls.find(pinning), calls.rfind(pinning));
}

TEST_P(ResidentArrays, ShowEveryFaultWithItsPlaceAndPassNoneOn) {
  Validator validator(program_, inputs_, team_, gpu_.get());
  validator.expect_from_interpreter();
  const std::map<std::string, std::string> complaints = {
      {"wrong", R"(^y\[cell 383, level 89\]: expected)"},
      {"changes_input", R"(^it changed the input b\[cell 383, level 89\]: expected .*actual 7$)"},
      {"swaps_inputs", R"(^it changed the input a\[cell 1, level 0\])"},
      {"before_input", "^overrun: it wrote 4096 bytes before the start of a$"},
      {"past_output", "^overrun: it wrote 4089 bytes past the end of y$"},
      {"in_padding", R"(^overrun: it wrote t\[cell 384, level 89\], which is past its elements$)"},
      {"reads_temporary", R"(^y\[cell 9, level 4\]: .*actual -?nan)"},
      {"swallows_nan", R"(^on a second call.* y\[cell 9, level 4\]: .*actual -1e\+30)"},
      {"first_call_only", R"(^on a second call.* y\[)"}};
  EXPECT_EQ(validator.check(code("plain")), std::nullopt);
  for (const auto& [kernel, complaint] : complaints) {
    for (int again = 0; again < 2; ++again)
      EXPECT_THAT(validator.check(code(kernel)).value_or("none"), ::testing::ContainsRegex(complaint)) << kernel;
    EXPECT_EQ(validator.check(code("plain")), std::nullopt) << "after " << kernel;
  }
}

TEST_P(ResidentArrays, ServeAllTimedCode) {
  CallData call = inputs_.make_call(team_);
  const auto bench = make_gpu_bench(call, team_, CacheState::warm, *gpu_, Outputs::checked);
  const std::vector<Executable> codes = {code("plain"), code("plain"), code("first_call_only")};
  std::vector<SpotChecks::Snapshot> first_spots;
  for (const Executable& executable : codes) {
    bench->add(executable, {});
    first_spots.push_back(bench->spots().read());
  }
  EXPECT_EQ(fields_moved(), 3);
  const ResultSummary expected = {{"y", {}}};
  for (const std::size_t plain : {0, 1}) {
    bench->time(plain);
    EXPECT_EQ(bench->spots().find_fault(first_spots[plain], expected), std::nullopt);
    bench->results();
  }
  EXPECT_EQ(fields_moved(), 1);
  bench->time(2);
  EXPECT_THAT(bench->spots().find_fault(first_spots[2], expected), Optional(HasSubstr("did not write a part of y")));
}

TEST(GpuArrays, TellValuesFromPaddingByTheByte) {
  const Team team;
  Emulator emulator;
  for (const ValueType type : {ValueType::boolean, ValueType::half, ValueType::single, ValueType::real}) {
    for (const char* shape : {"cell,K", "cell", "K"}) {
      SCOPED_TRACE(fmt::format("{} values of {} bytes", shape, size_of(type)));
      Field field(type, *parse_shape(shape), {.cells = 37}, 5);
      GpuArray array(emulator, field, "t");
      array.scramble();
      EXPECT_EQ(array.download(field, team), std::nullopt);
      const Layout layout = field.layout().under(elements_contiguous);
      const Point last{layout.elements - 1, 0, layout.levels() - 1};
      const double huge = type == ValueType::boolean ? 0 : type == ValueType::half ? 6e4 : 1e30;
      EXPECT_NEAR(std::fabs(field.get(field.layout().offset(last.element, 0, last.level))), huge, huge / 1000);

      const DeviceAddress end = array.as({}).bits + (layout.offset(last.element, 0, last.level) + 1) * size_of(type);
      const sb::Word before = array.fingerprint().sum;
      const std::byte one{1};
      emulator.upload(end - 1, {&one, 1});
      EXPECT_NE(array.fingerprint().sum, before);
      EXPECT_EQ(array.fingerprint().damage, 0);
      emulator.upload(end, {&one, 1});
      EXPECT_NE(array.fingerprint().damage, 0);
    }
  }
}

}  // namespace
}  // namespace stencilbench
