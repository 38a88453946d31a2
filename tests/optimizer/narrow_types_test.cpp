#include <cmath>

#include "device/emulator/emulator.hpp"
#include "measure/validation/validator.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/codegen/gpu.hpp"
#include "optimizer/every_back_end.hpp"
#include "optimizer/ir/compulsory_work.hpp"
#include "optimizer/pipeline.hpp"
#include "optimizer/random_call.hpp"
#include "optimizer/short_stencil.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

constexpr const char* narrow_fields = "in cell,K d\nin float cell,K f\nin half cell,K h\nin K,K A\n";

/// With no multiplication beside an addition, every back end must give the interpreter's bits.
constexpr const char* every_narrow_operation =
    "in half cell,K tiny test [-0.0002, 0.0002]\nin half cell area\nin int cell,K up valid [-k, 0]\n"
    "out half cell,K yh tolerance 0\ninout float cell,K yf tolerance 0\nout cell,K yd tolerance 0\nout half cell total "
    "tolerance 0\n"
    "s[c,k] = h[c,k]*area[c] + 0.1 + k\n"
    "yh[c,k] <- max(-s[c,k]/3, sqrt(abs(h[c,k + up[c,k]]))) - half(d[c,k]) where k != 2\n"
    "yf[c,k] <- float(s[C2E2C[c,1],k]) + yf[c,k]/f[c,k] if f[c,k] > 0.25 else float(d[c,k])\n"
    "yd[c,k] <- double(tiny[c,k]) + double(half(f[c,k]))\n"
    "total[c] <- area[c]*2\n";

std::string narrow_error(const std::string& text) {
  return user_error_of([&] { short_stencil(narrow_fields + text); });
}

TEST(NarrowTypes, MixOnlyThroughCasts) {
  EXPECT_THAT(narrow_error("out cell,K y\ny[c,k] <- d[c,k] + f[c,k]\n"),
              HasSubstr("s.stencil:7:18: this mixes double and float"));
  EXPECT_THAT(narrow_error("out cell,K y\ny[c,k] <- h[c,k]\n"),
              HasSubstr("but this is half; cast it with double(...)"));
  EXPECT_EQ(narrow_error("out half cell,K y\ny[c,k] <- 0.5*h[c,k] + k + half(f[c,k])\n"), "(no error)");
}

TEST(NarrowTypes, TheirNamesStayFreeForOtherThings) {
  const Stencil stencil =
      short_stencil("in cell,K float type\nout cell,K y\nscalar half = 0.5\ny[c,k] <- half*float[c,k] + type[c,k]\n");
  EXPECT_EQ(stencil.program.argument("half").type, ValueType::real);
}

TEST(NarrowTypes, AScalarIsRoundedToItsType) {
  EXPECT_THAT(values_of("scalar float x = 0.1\nout cell y\ny[c] <- double(x)"), testing::Each(double{0.1F}));
  EXPECT_THAT(values_of("type t\nvariant a: t = half\nscalar t x = 2049\nout cell y\ny[c] <- double(x)"),
              testing::Each(2048));
  EXPECT_THAT(values_of("scalar float, x = 0.1\nout cell y\ny[c] <- float + x"), testing::Each(0.2));
  EXPECT_THAT(narrow_error("scalar float x = 1\nout cell,K y\ny[c,k] <- x*d[c,k]"),
              HasSubstr("mixes float and double"));
}

TEST(NarrowTypes, AVariantChoosesThemAndEveryVariantIsChecked) {
  const std::string start = "type t\nvariant a: t = double\nvariant b: t = half\nin t cell,K x\n";
  const Stencil stencil = short_stencil(start + "out t cell,K y\ny[c,k] <- x[c,k]\n");
  EXPECT_EQ(stencil.instantiate(stencil.variant("a")).argument("x").type, ValueType::real);
  EXPECT_EQ(stencil.instantiate(stencil.variant("b")).argument("x").type, ValueType::half);
  EXPECT_THAT(narrow_error(start + "out cell,K y\ny[c,k] <- x[c,k]\n"), HasSubstr("with the types of the variant 'b'"));
  EXPECT_THAT(narrow_error(start + "variant c\nout t cell,K y\ny[c,k] <- x[c,k]\n"),
              HasSubstr("'c' does not say what the type 't' is"));
  EXPECT_THAT(narrow_error("type t\nin t cell,K x\n"), HasSubstr("no variant above this line"));
}

TEST(NarrowTypes, TheNarrowestRoundingSetsTheTolerance) {
  const auto tolerance = [](const std::string& formulas) {
    return short_stencil(narrow_fields + ("out cell,K y\n" + formulas)).fields.at("y").tolerance;
  };
  EXPECT_EQ(tolerance("y[c,k] <- double(h[c,k])*d[c,k]\n"), 1e-12);
  EXPECT_EQ(tolerance("t[c,k] = float(h[c,k])*f[c,k]\ny[c,k] <- double(t[c,k])\n"), 0x1p-18);
  EXPECT_EQ(tolerance("y[c,k] <- double(sum_m(h[c,m]))\n"), std::exp2(-8.25));
}

TEST(NarrowTypes, ALongSumMayLoseMoreButNotATerm) {
  const auto summing = [](const char* own_tolerance, const char* term) {
    return short_stencil(
        fmt::format("in float cell,K x test 0.1\nout float cell y {}\ny[c] <- sum_m({})\n", own_tolerance, term));
  };
  const auto fault = [](const Stencil& stencil, const Stencil& implemented) {
    const ir::Program program = stencil.instantiate(stencil.variants[0]);
    const Mesh& mesh = small_mesh("torus:4x4");
    const RandomInputs inputs(
        stencil, mesh, resolve_scalars(stencil, stencil.variants[0], mesh, 2048, InputSet::model, {}), InputSet::test);
    const Team team;
    Emulator emulator;
    Validator validator(program, inputs, team, &emulator);
    validator.expect_from_interpreter();
    const OptimizerOptions options{.gpu = GpuOptions{gpu_model_named("h100")}};
    Bundle bundle =
        generate_gpu_bundle(optimize(implemented.instantiate(implemented.variants[0]), options), *options.gpu);
    bundle.backend = Backend::emulated;
    return validator.check(Compiler().build(bundle, "the kernels")).value_or("none");
  };
  const Stencil whole = summing("", "x[c,m]");
  EXPECT_EQ(fault(whole, whole), "none");
  EXPECT_THAT(fault(summing("tolerance 3.8e-6", "x[c,m]"), whole), HasSubstr("tolerance 0.000778"));
  EXPECT_THAT(fault(whole, summing("", "x[c,m] if m > 0 else 0")), ::testing::ContainsRegex("tolerance 0.01[01]"));
}

TEST(NarrowTypes, EveryBackEndRoundsAsTheInterpreterDoes) {
  expect_back_ends_agree(short_stencil(narrow_fields + std::string(every_narrow_operation)), {Fusion::off, Fusion::on});
}

TEST(VendorCompilers, TakeNarrowTypesAndRandomPrograms) {
  std::vector<Stencil> stencils = {short_stencil(narrow_fields + std::string(every_narrow_operation))};
  for (const std::uint64_t seed : seeds(4, 40))
    stencils.push_back(parse_stencil({fmt::format("seed {}", seed), random_stencil(seed)}));
  for (const char* arch : {"h100", "mi300a"}) {
    const OptimizerOptions options{.gpu = GpuOptions{gpu_model_named(arch)}};
    SKIP_WITHOUT_GPU_TOOLKIT(options.gpu->model.backend());
    for (const Stencil& stencil : stencils) {
      const Bundle bundle =
          generate_gpu_bundle(optimize(stencil.instantiate(stencil.variants[0]), options), *options.gpu);
      EXPECT_EQ(Compiler().compile(bundle).log, "") << arch << ", " << stencil.source.path;
    }
  }
}

TEST(LevelSums, HaveTheirValueAndTheirBytes) {
  const Stencil stencil = short_stencil(
      "in K,K A test k + 1\nin cell,K x test 2\nout cell,K y\ny[c,k] <- sum_m(A[k,m]*x[c,m] if m <= k else 0)\n");
  const ir::Program program = stencil.instantiate(stencil.variants[0]);
  const Mesh& mesh = small_mesh("torus:4x4");
  const Scalars scalars =
      resolve_scalars(stencil, stencil.variants[0], mesh, 5, InputSet::model, {{"vertical_end", 3}});
  CallData call = RandomInputs(stencil, mesh, scalars, InputSet::test).make_call(Team());
  ir::interpret(program, call, call.fields, Team());
  const Field& y = call.fields.at("y");
  EXPECT_EQ(y.get(y.layout().offset(7, 0, 2)), 2 * (1 + 2 + 3));
  // The whole matrix, and three levels of x and y.
  EXPECT_EQ(ir::compulsory_work(program, mesh, scalars).bytes(), 8 * (25 + 32 * 3 * 2));
}

TEST(LevelSums, LeaveReductionsOverSlotsAsTheyWere) {
  const ir::Program program = short_program("in edge,K f\nout cell,K y\ny[c,k] <- sum_m(f[C2E[c,m],m])\n");
  EXPECT_EQ(program.maps.size(), 1);
  EXPECT_EQ(program.maps[0].loads().size(), 3);
}

TEST(LevelSums, AreRefusedWhereTheyCannotStand) {
  const auto error = [](const std::string& formulas) { return narrow_error("out cell,K y\n" + formulas); };
  EXPECT_THAT(error("y[c,k] <- A[k,0]\n"), HasSubstr("s.stencil:7:11: a matrix is read inside a sum over levels"));
  EXPECT_THAT(error("y[c,k] <- sum_m(sum_i(A[i,m]*d[c,i]))\n"), HasSubstr("inside a scan or another such sum"));
  EXPECT_THAT(error("scan down {\n s[c,k] = sum_m(d[c,m])\n}\ny[c,k] <- s[c,k]\n"), HasSubstr("inside a scan"));
  EXPECT_THAT(error("y[c,k] <- sum_m(A[c,m])\n"), HasSubstr("cannot depend on the element"));
  EXPECT_THAT(error("y[c,k] <- max_m(d[c,k])\n"), HasSubstr("no table to run over"));
  EXPECT_THAT(narrow_error("in int K,K B\n"), HasSubstr("a matrix has the shape K,K and the type double"));
}

}  // namespace
}  // namespace stencilbench
