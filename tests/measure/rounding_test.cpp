#include "measure/short_call.hpp"
#include "measure/validation/double_results.hpp"
#include "measure/validation/reference.hpp"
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
     "y = (0.1F * (a - b) - 1.09F * (a - b)) + (a - b)", "^right$"},
    {"exact_difference_spoilt", "(a[c,k] - b[c,k]) + 0.1*(a[c,k] - b[c,k]) - 1.09*(a[c,k] - b[c,k])",
     "y = (a + 0.1F * (a - b)) - b - 1.09F * (a - b)", "worst of"},
    {"inputs_in_another_order", "a[c,k] - b[c,k] + 1/a[c,k] + 1/b[c,k]", "y = (1 / a + 1 / b) + (a - b)", "^right$"},
    {"computed_in_double", "(a[c,k] - 273.15)*0.3 - 9*b[c,k]/a[c,k]", "y = (a - 273.15) * 0.3 - 9.0 * b / a",
     "^right$"},
    {"cancelling_products", "a[c,k]*0.7 - b[c,k]*0.7", "y = __builtin_fmaf(a, 0.7F, -b * 0.7F)", "^right$"},
    {"small_term_slightly_off", "(a[c,k] - 300) + 1e-6*b[c,k]", "y = (a - 300) + 1.05e-6F * b", "worst of"},
    {"last_column_wrong", "(a[c,k] - b[c,k]) + 1e-7*b[c,k]", "y = (a - b) + (c == 57 ? 0 : 1e-7F * b)", "cell 57,"},
    {"limited_tie", "a[c,k] if min(a[c,k], 1.01*b[c,k]) >= 1.01*b[c,k] else 7",
     "y = __builtin_fminf(a, 1.01F * b) >= 1.01F * b ? a : 7", "^right$"},
    {"limited_tie_turned", "a[c,k] if min(a[c,k], 1.01*b[c,k]) >= 1.01*b[c,k] else 7", "y = 7", "worst of"},
    {"limited_tie_as_a_difference", "a[c,k] if min(a[c,k], 1.01*b[c,k]) - 1.01*b[c,k] >= 0 else 7", "y = 7",
     "worst of"},
    {"whole_tie_turned", "a[c,k] if floor(a[c,k]) + 1 >= floor(b[c,k]) else 7",
     "y = __builtin_floorf(a) + 1 > __builtin_floorf(b) ? a : 7", "worst of"},
    {"tie_gives_a_value_between", "a[c,k] if a[c,k]/3*3 < a[c,k] and k == 2 else 0*b[c,k]", "y = k == 2 ? a / 2 : 0",
     "worst of"},
    {"term_left_out", "(a[c,k] - b[c,k]) + 1e-4*a[c,k]", "y = a - b", "y\\[.*worst of"},
    {"fifth_digit_wrong", "a[c,k]*b[c,k]", "y = a * b * 1.00001F", "y\\[.*worst of"},
    {"one_point_wrong", "a[c,k] - b[c,k]", "y = a - b + (c == 7 && k == 3 ? 0.002F : 0)", "1 wrong point"},
    {"tie_falls_the_other_way", "a[c,k] if a[c,k]/3*3 < a[c,k] and k == 2 else 0*b[c,k]", "y = k == 2 ? a : 0",
     "^right$"},
    {"tie_gives_neither_side", "a[c,k] if a[c,k]/3*3 < a[c,k] and k == 2 else 0*b[c,k]", "y = k == 2 ? 3 * a : 0",
     "worst of"},
    {"threshold_moved", "a[c,k] if a[c,k] < b[c,k] else 0", "y = a < b + 0.5F ? a : 0", "worst of"},
    {"exact_tie_turned", "a[c,k] if max(b[c,k] - 291, 0) > 0 else 3*a[c,k]", "y = a", "worst of"},
    {"nan_dropped_by_max", "max(sqrt(-a[c,k]), a[c,k]*0.7) - b[c,k]*0.7", "y = __builtin_fmaf(a, 0.7F, -b * 0.7F)",
     "^right$"},
    {"nan_tested", "a[c,k]*0.7 - b[c,k]*0.7 if isnan(2*log(-a[c,k])) else 1", "y = __builtin_fmaf(a, 0.7F, -b * 0.7F)",
     "^right$"},
    {"nan_taken_for_a_number", "a[c,k] if sqrt(-a[c,k]) < b[c,k] else 1", "y = a", "worst of"},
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

TEST(FloatRounding, StaysSmallThroughAScanWhoseErrorsCancel) {
  const auto scan = [](const std::string& step, const std::string& result) {
    return "in float cell,K r test [0.3, 0.9]\nin float cell,K t test [1, 2]\nout float cell,K y\nscan down {\n"
           " float x[c,k] = " +
           step + "  initially float(1)\n}\ny[c,k] <- " + result;
  };
  const std::string relaxation = "x[c,k-1] + r[c,k]*(t[c,k] - x[c,k-1])";
  ShortCall call(scan(relaxation, "x[c,k]"), "torus:6x5", 80);
  const auto fault_of = [&](const std::string& text) {
    return call.validator.check_formulas(ShortCall(text, "torus:6x5", 80).program);
  };
  EXPECT_EQ(fault_of(scan("(1 - r[c,k])*x[c,k-1] + r[c,k]*t[c,k]", "x[c,k]")), std::nullopt);
  EXPECT_THAT(fault_of(scan(relaxation, "x[c,k]*1.00001 if c == 20 and k == 70 else x[c,k]")).value_or(""),
              AllOf(HasSubstr("y[cell 20, level 70]"), HasSubstr("1 wrong point")));
}

TEST(FloatRounding, GrowsWithASumOfEqualTerms) {
  const auto sum = [](const std::string& result) {
    return "in float cell a test [0.1, 1]\nout float cell,K y\nscan down {\n float x[c,k] = x[c,k-1] + a[c]  initially "
           "float(0)\n}\ny[c,k] <- " +
           result;
  };
  ShortCall call(sum("x[c,k]"), "torus:6x5", max_levels);
  ShortCall product(sum("a[c]*(k + 1 - vs) + 0*x[c,k]"), "torus:6x5", max_levels);
  EXPECT_EQ(call.validator.check_formulas(product.program), std::nullopt);
  // The other way round, the sum loses digits that the product keeps.
  EXPECT_NE(product.validator.check_formulas(call.program), std::nullopt);
}

TEST(WholeNumbers, AreComparedToTheLastBit) {
  const std::string fields = "in int64 cell,K a test [1000000000000000000, 2000000000000000000]\nout int64 cell,K y\n";
  ShortCall call(fields + "y[c,k] <- a[c,k] + 1");
  EXPECT_THAT(
      call.validator.check_formulas(ShortCall(fields + "y[c,k] <- a[c,k] + (2 if c == 9 and k == 3 else 1)").program)
          .value_or(""),
      HasSubstr("1 wrong point"));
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
