#include "measure/double_results.hpp"
#include "measure/reference.hpp"
#include "measure/rounding_check.hpp"
#include "measure/short_call.hpp"
#include "support/files.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

struct FloatCase {
  const char* name;
  const char* formula;
  /// A statement, with the values a, b and y.
  const char* computed;
  const char* verdict;
};

/// a and b lie from 290 to 310.
constexpr FloatCase float_cases[] = {
    {"terms_in_another_order", "(a[c,k] - b[c,k]) + 0.1*(a[c,k] - b[c,k]) - 1.09*(a[c,k] - b[c,k])",
     "y = (a + 0.1F * (a - b)) - b - 1.09F * (a - b)", "^right$"},
    {"term_left_out", "(a[c,k] - b[c,k]) + 1e-4*a[c,k]", "y = a - b", "y\\[.*worst of"},
    {"fifth_digit_wrong", "a[c,k]*b[c,k]", "y = a * b * 1.00001F", "y\\[.*worst of"},
    {"one_point_wrong", "a[c,k] - b[c,k]", "y = a - b + (c == 7 && k == 3 ? 0.002F : 0)", "1 wrong point"},
    {"tie_falls_the_other_way", "a[c,k] if a[c,k]/3*3 < a[c,k] and k == 2 else 0*b[c,k]", "y = k == 2 ? a : 0",
     "^right$"},
    {"tie_gives_neither_side", "a[c,k] if a[c,k]/3*3 < a[c,k] and k == 2 else 0*b[c,k]", "y = k == 2 ? 3 * a : 0",
     "worst of"},
    {"threshold_moved", "a[c,k] if a[c,k] < b[c,k] else 0", "y = a < b + 0.5F ? a : 0", "worst of"},
    {"exact_tie_turned", "a[c,k] if max(b[c,k] - 291, 0) > 0 else 3*a[c,k]", "y = a", "worst of"},
    {"tie_decides_a_write", "b[c,k] where a[c,k]/3*3 < a[c,k] and k == 2", "if (k == 2) y = b", "^right$"},
    {"write_without_a_tie", "b[c,k] where a[c,k]/3*3 < a[c,k] and k == 2", "if (k == 3) y = b", "must not change"}};

ShortCall float_call(const std::string& formula) {
  return ShortCall("in float cell,K a b test [290, 310]\nout float cell,K y\ny[c,k] <- " + formula);
}

Executable float_kernels() {
  std::string text = "#include \"reference.hpp\"\n";
  for (const FloatCase& entry : float_cases) {
    text += fmt::format(R"(extern "C" void {}(const sb_call* call) {{
      const stencilbench::references::Arguments args(call);
      for (int c = args.horizontal().begin; c < args.horizontal().end; ++c)
        for (int k = args.vertical().begin; k < args.vertical().end; ++k) {{
          const float a = args.field<float>("a")(c, k), b = args.field<float>("b")(c, k);
          float& y = args.field<float>("y")(c, k);
          {};
        }}
    }})",
                        entry.name, entry.computed);
  }
  const ShortCall call = float_call("a[c,k]");
  Bundle bundle =
      reference_bundle({"short.cpp", text, read_file(STENCILBENCH_SOURCE_DIR "/references/reference.hpp", 100'000)},
                       call.stencil, call.stencil.variants[0], call.mesh, ReferenceBuild::oracle);
  bundle.flags.emplace_back("-O0");
  return Compiler().build(bundle, "the test's kernels");
}

TEST(FloatRounding, IsForgivenButWrongCodeIsNot) {
  Executable kernel = float_kernels();
  for (const FloatCase& entry : float_cases) {
    kernel.bundle.plan = {{entry.name}};
    ShortCall call = float_call(entry.formula);
    EXPECT_THAT(call.validator.check(kernel).value_or("right"), ::testing::ContainsRegex(entry.verdict)) << entry.name;
  }
}

TEST(FloatRounding, ExplainsNothingOnceItsBoundHasOutgrownAScan) {
  ShortCall call(
      "in float cell,K r test [0.3, 0.9]\nin float cell,K t test [1, 2]\nout float cell,K y\nscan down {\n"
      " float x[c,k] = x[c,k-1] + r[c,k]*(t[c,k] - x[c,k-1])  initially float(1)\n}\ny[c,k] <- x[c,k]",
      "torus:6x5", 80);
  RoundingCheck rounding(call.program, call.inputs, call.validator.call(), "y", call.team);
  const Field& expected = call.validator.expected().at("y");
  const auto explains = [&](int level, double factor) {
    const std::int64_t offset = expected.layout().offset(20, 0, level);
    return rounding.explains(offset, factor * expected.get(offset));
  };
  EXPECT_EQ(explains(5, 1 + 1e-7), true);
  EXPECT_EQ(explains(70, 0), false);
}

TEST(DoubleResults, GiveTheLargestAndTheTypicalError) {
  const ShortCall exact("in cell,K a b\nout cell,K y\ny[c,k] <- 4", "torus:6x5", 16);
  const DoubleResults in_double(exact.program, exact.inputs, exact.team);
  ShortCall narrow("in float cell,K a b\nout float cell,K y\ny[c,k] <- float(5 if k == 3 else 4)", "torus:6x5", 16);
  const ReferenceSource source{"short.cpp", R"(#include "reference.hpp"
    extern "C" void reference(const sb_call* call) {
      const stencilbench::references::Arguments args(call);
      for (int c = args.horizontal().begin; c < args.horizontal().end; ++c)
        for (int k = 0; k < 16; ++k) args.field<float>("y")(c, k) = k == 3 ? 5 : 4;
    })",
                               read_file(STENCILBENCH_SOURCE_DIR "/references/reference.hpp", 100'000)};
  const Bundle bundle =
      reference_bundle(source, narrow.stencil, narrow.stencil.variants[0], narrow.mesh, ReferenceBuild::oracle);
  ASSERT_EQ(narrow.validator.check(Compiler().build(bundle, "the test's kernel")), std::nullopt);
  const Deviation deviation = in_double.deviations_of(narrow.validator).at("y");
  EXPECT_DOUBLE_EQ(deviation.max, 1.0 / 4);
  EXPECT_DOUBLE_EQ(deviation.rms, 1.0 / 16);
}

}  // namespace
}  // namespace stencilbench
