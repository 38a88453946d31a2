#include <fmt/core.h>

#include "measure/short_call.hpp"
#include "measure/validation/reference.hpp"
#include "support/files.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

struct ToleranceCase {
  std::string name;
  /// The formulas of y, and the C++ expression that a kernel stores in it.
  std::string formulas;
  std::string computed;
  /// A regular expression.
  std::string verdict = "^right$";
};

const std::string tolerance_fields = "in cell,K a b test [1, 2]\ninout cell,K y";

const std::vector<ToleranceCase> tolerance_cases = {
    {"huge_level", "y[c,k] <- 1e25 if k == 4 else a[c,k]", "k == 4 ? 1e25 : a(c, k)"},
    {"beside_huge_level", "y[c,k] <- 1e25 if k == 4 else a[c,k]", "k == 4 ? 1e25 : b(c, k)", R"(^y\[cell )"},
    {"slightly_wrong", "y[c,k] <- 1e25 if k == 4 else a[c,k]", "k == 4 ? 1e25 : a(c, k) + (c == 9 && k == 5) * 1e-9",
     R"(^y\[cell 9, level 5\].*tolerance 1\..*e-12; worst of 1 wrong point)"},
    {"tiny_level", "y[c,k] <- 1e-20*a[c,k] if k == 4 else a[c,k]", "k == 4 ? 0 : a(c, k)", "level 4"},
    {"tiny_column", "y[c,k] <- 1e-20*a[c,k] if c == 30 else a[c,k]", "c == 30 ? 0 : a(c, k)", "cell 30,"},
    {"huge_cross", "y[c,k] <- 1e25 if c == 30 or k == 0 else a[c,k]", "c == 30 || k == 0 ? 1e25 : b(c, k)", "wrong"},
    {"fill_values", "y[c,k] <- 1e25 if b[c,k] > 1.5 else a[c,k]", "b(c, k) > 1.5 ? 1e25 : -a(c, k)", "wrong"},
    {"decaying", "y[c,k] <- a[c,k]*exp(-5*k)", "k < 10 ? a(c, k) * __builtin_exp(-5 * k) : 0", "level 10"},
    {"zeros", "y[c,k] <- 1e25 if k == 4 else 0", "k == 4 ? 1e25 : a(c, k)", "wrong"},
    {"in_place", "y[c,k] <- 1e25 if k == 4 else y[c,k] + 1e-6*a[c,k]", "k == 4 ? 1e25 : y(c, k)", "wrong"},
    {"in_a_scan", "scan down { s[c,k] = 1 if k == vs else 1e-3*s[c,k-1] }\ny[c,k] <- s[c,k]",
     "k < 8 ? __builtin_pow(1e-3, k) : 0", "level 8"},

    {"fused", "y[c,k] <- a[c,k] if k == 0 else a[c,k]*b[c,k] - (a[c,k] + 1e-14)*b[c,k]",
     "k == 0 ? a(c, k) : __builtin_fma(a(c, k), b(c, k), -(a(c, k) + 1e-14) * b(c, k))"},
    {"reordered", "t[c,k] = a[c,k] - b[c,k]\ny[c,k] <- a[c,k] if k == 0 else t[c,k] + (b[c,k] - a[c,k]) + 1e-18",
     "k == 0 ? a(c, k) : a(c, k) + 1e-18 + b(c, k) - a(c, k) - b(c, k)"},
    {"cancels_in_place", "y[c,k] <- a[c,k] if k == 0 else y[c,k]*(1 + 1e-13) - y[c,k]",
     "k == 0 ? a(c, k) : y(c, k) * 1e-13"},
    {"level_sum", "y[c,k] <- a[c,k] if k == 0 else sum_m(a[c,m] - a[c,nlev-1-m])", "k == 0 ? a(c, k) : 3e-16"},
    {"noisy_zero", "y[c,k] <- 0 if k == 0 else a[c,k]", "k == 0 ? a(c, k) + b(c, k) - a(c, k) - b(c, k) : a(c, k)",
     "level 0"},
    {"blended", "y[c,k] <- 1e-9*b[c,k] if b[c,k] < 1.02 else a[c,k]",
     "a(c, k) + (b(c, k) < 1.02) * (1e-9 * b(c, k) - a(c, k))"},
    {"beside_a_pole", "y[c,k] <- 1/(a[c,k]*b[c,k] - (a[c,k] + 1e-13*(k + 1))*b[c,k])",
     "1 / __builtin_fma(a(c, k), b(c, k), -(a(c, k) + 1e-13 * (k + 1)) * b(c, k))"},
    {"wrong_beside_a_pole", "y[c,k] <- 1/(a[c,k]*b[c,k] - (a[c,k] + 1e-13*(k + 1))*b[c,k])",
     "2 / __builtin_fma(a(c, k), b(c, k), -(a(c, k) + 1e-13 * (k + 1)) * b(c, k))", "wrong"},
    {"quotient_rounds_up", "y[c,k] <- floor(50*a[c,k]) // 0.1", "__builtin_floor(__builtin_floor(50 * a(c, k)) / 0.1)"},
    {"quotient_one_too_large", "y[c,k] <- a[c,k] // 0.1", "__builtin_ceil(a(c, k) / 0.1)", "wrong"},
    {"own_tolerance", " tolerance 1e-6\ny[c,k] <- 1e3 if k == 4 else a[c,k]", "k == 4 ? 1e3 : a(c, k) + 9e-4"},

    {"inexact", "y[c,k] <- 1e25 if k == 4 else a[c,k]", "k == 4 ? 1e25 : a(c, k) + 1e8 - 1e8", "wrong"},
};

class FineTolerance : public ::testing::Test {
 protected:
  static ShortCall call_of(const std::string& formulas) {
    return ShortCall(tolerance_fields + (formulas[0] == ' ' ? "" : "\n") + formulas);
  }

  static Executable kernel(const std::string& name) {
    static const Executable all = build_kernels();
    Executable one = all;
    one.bundle.plan = {{name}};
    return one;
  }

 private:
  static Executable build_kernels() {
    std::string text = "#include \"reference.hpp\"\n";
    for (const ToleranceCase& entry : tolerance_cases) {
      text += fmt::format(R"(extern "C" void {}(const sb_call* call) {{
        const stencilbench::references::Arguments args(call);
        const auto a = args.field("a"), b = args.field("b"), y = args.field("y");
        for (int c = args.horizontal().begin; c < args.horizontal().end; ++c)
          for (int k = args.vertical().begin; k < args.vertical().end; ++k) y(c, k) = {};
      }})",
                          entry.name, entry.computed);
    }
    const ShortCall call = call_of("y[c,k] <- a[c,k]");
    Bundle bundle =
        reference_bundle({"short.cpp", text, read_file(STENCILBENCH_SOURCE_DIR "/references/reference.hpp", 100'000)},
                         call.stencil, call.stencil.variants[0], call.mesh, ReferenceBuild::oracle);
    bundle.flags.emplace_back("-O0");
    return Compiler().build(bundle, "the test's kernels");
  }
};

TEST_F(FineTolerance, SeesErrorsAtSmallValuesButForgivesRounding) {
  for (const ToleranceCase& entry : tolerance_cases) {
    ShortCall call = call_of(entry.formulas);
    EXPECT_THAT(call.validator.check(kernel(entry.name)).value_or("right"), ::testing::ContainsRegex(entry.verdict))
        << entry.name;
  }
}

TEST_F(FineTolerance, AReferenceMayBeInexactButNotWrong) {
  ShortCall call = call_of("y[c,k] <- 1e25 if k == 4 else a[c,k]");
  ASSERT_EQ(call.validator.expect_from_oracle(kernel("inexact")), std::nullopt);
  EXPECT_EQ(call.validator.check(kernel("huge_level")), std::nullopt);
  ASSERT_EQ(call.validator.expect_from_oracle(kernel("beside_huge_level")), std::nullopt);
  EXPECT_THAT(call.validator.check(kernel("huge_level")).value_or(""), HasSubstr("its reference disagree"));
}

TEST(PointEvaluator, GivesTheInterpretersValues) {
  ShortCall call(R"(in cell,K a
in K,K m
in float edge,K h
in int cell,K shift valid [-k, nlev-1-k]
out cell,K y
t[e,k] = sum_j(a[E2C[e,j],k])*double(h[e,k]*h[e,k])
scan up { s[c,k] = max_j(t[C2E[c,j],k]) + (0 if k == ve-1 else 0.5*s[c,k+1]) }
y[c,k] <- s[c,k + shift[c,k]] + sum_n(m[k,n]*a[c,n]) where a[c,k] > -0.5)",
                 "lam:60");
  const Fields none;
  const UsualSizes usual;
  PointEvaluator evaluator({call.program, call.validator.call(), none}, usual);
  const Field& expected = call.validator.expected().at("y");
  const std::vector<std::uint8_t>& written = call.validator.written().at("y");
  for (std::int64_t offset = 10 * expected.layout().column_size; offset < std::ssize(written) / 2; ++offset) {
    const PointValue estimate = evaluator.output_at("y", point_at(expected.layout(), offset));
    ASSERT_EQ(estimate.is_written, written[offset] != 0) << offset;
    if (!estimate.is_written) continue;
    // The interpreter rounds h*h to float, and the evaluator bounds that.
    EXPECT_NEAR(estimate.value, expected.get(offset), estimate.bound);
    EXPECT_LT(estimate.bound, 1e-5);
  }
}

TEST(PointEvaluator, FollowsAScanThroughTheLongestColumn) {
  ShortCall call("out cell,K y\nscan down { s[c,k] = 1.0 if k == vs else s[c,k-1] + 1 }\ny[c,k] <- s[c,k]", "torus:4x4",
                 max_levels);
  const Fields none;
  const UsualSizes usual;
  PointEvaluator evaluator({call.program, call.validator.call(), none}, usual);
  EXPECT_EQ(evaluator.output_at("y", {3, 0, max_levels - 1}).value, max_levels);
}

}  // namespace
}  // namespace stencilbench
