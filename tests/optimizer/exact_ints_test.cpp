#include "optimizer/every_back_end.hpp"
#include "optimizer/ir/compulsory_work.hpp"

namespace stencilbench {
namespace {

/// Its square has 55 bits, and is odd.
constexpr const char* large_int = "in int cell,K a test 150000001\nscalar int s = 150000001\nout int cell,K y\n";

TEST(ExactInts, KeepEveryDigitOfAProduct) {
  const std::pair<const char*, double> cases[] = {
      {"a[c,k]*a[c,k] - (a[c,k]-1)*(a[c,k]+1)", 1},        {"s*s - (s-1)*(s+1)", 1},
      {"150000001*150000001 - 150000000*150000002", 1},    {"7 if a[c,k]^2 > (a[c,k]-1)*(a[c,k]+1) else 8", 7},
      {"max(-a[c,k]^2, -s*s - 1) + abs((1-s)*(s+1))", -1}, {"(s*s if k >= 0 else 0) - (s-1)*(s+1)", 1},
  };
  for (const auto& [formula, expected] : cases)
    EXPECT_THAT(values_of(large_int + ("y[c,k] <- " + std::string(formula))), testing::Each(expected)) << formula;
}

TEST(ExactInts, AreRefusedPast64BitsWhereAResultNeedsThem) {
  const std::string start = "in int cell,K a test 150000001\nout cell,K y\ny[c,k] <- ";
  EXPECT_THAT(refusal_of(start + "0.5*a[c,k]^3"), HasSubstr("needs int arithmetic that does not fit in 64 bits"));
  EXPECT_THAT(values_of(start + "a[c,k]^3 if a[c,k] < 0 else 2"), testing::Each(2));
}

TEST(ExactInts, AlsoDescribeInputs) {
  EXPECT_THAT(values_of("scalar int s = 150000001\nscalar int one = s*s - (s-1)*(s+1)\nout cell,K y\ny[c,k] <- one"),
              testing::Each(1));
}

TEST(ExactInts, AgreeWithCompiledCode) {
  expect_back_ends_agree(short_stencil(large_int + std::string(R"(out int cell,K z
y[c,k] <- a[c,k]*a[c,k] - (a[c,k]-1)*(a[c,k]+1) + 150000001*150000001 - s*s + (1500000010 if s > 0 else 1)*10 - 100*s
z[c,k] <- 5 where k < s*s - (s-1)*(s+1) and c >= s*s - (s-2)*(s+2)
)")));
}

TEST(Int64, KeepsEveryDigitInFieldsStepsAndScans) {
  const std::string text = R"(in int64 cell,K a test 3000000019
out int cell,K y
square[c,k] = a[c,k]*a[c,k]
scan down {
  int64 total[c,k] = total[c,k-1] + 1  initially square[c,0]
}
y[c,k] <- int(total[c,k] - 9000000114000000361))";
  EXPECT_THAT(values_of(text), testing::ElementsAre(1, 2, 3, 1, 2, 3));
}

TEST(Int64, CountsEightBytes) {
  const Stencil stencil = short_stencil("in int cell,K a\nout int64 cell,K y\ny[c,k] <- a[c,k]");
  const Scalars scalars = inputs_on_pair_of_cells(stencil, {}).scalars();
  EXPECT_EQ(ir::compulsory_work(stencil.instantiate(stencil.variants[0]), pair_of_cells(), scalars).bytes(),
            2 * 3 * (4 + 8));
}

TEST(Int64, DividesExactly) {
  const std::string start = "in int64 cell,K a test 1999999999\nscalar int64 m = 2147483647\nout cell,K y\ny[c,k] <- ";
  const std::pair<const char*, double> cases[] = {
      {"(a[c,k]*m - 1) % m", 2147483646},        {"(a[c,k]*m - 1) // m", 1999999998},
      {"9223372036854775807 % 10", 7},           {"-7 // -2 + 10*(-7 % -2) + 100*(-6 // 2)", 3 - 10 - 300},
      {"int64(4e18) // 1000000007", 3999999972}, {"min_j(a[c,k]*m + C2E2C[c,j]) // m", 1999999999},
  };
  for (const auto& [formula, expected] : cases)
    EXPECT_THAT(values_of(start + formula), testing::Each(expected)) << formula;
}

TEST(FloatingDivision, RoundsTheExactQuotientDown) {
  const std::pair<const char*, double> cases[] = {
      {"x[c,k] // 0.1", 429}, {"-x[c,k] // 0.1", -430}, {"x[c,k] // -2", -22}, {"float(x[c,k]) // 0.1", 429},
      {"x[c,k] // 0.5", 86},  {"-x[c,k] % 5", 2},       {"x[c,k] % -5", -2},   {"-x[c,k] % -5", -3},
  };
  for (const auto& [formula, expected] : cases) {
    EXPECT_THAT(values_of(fmt::format("in cell,K x test 43\nout cell,K y\ny[c,k] <- double({})", formula)),
                testing::Each(expected))
        << formula;
  }
}

TEST(ExactInts, AreRefusedAtTheOperationThatHasNoValue) {
  // The mark stands before the operation.
  const std::pair<std::string, const char*> cases[] = {
      {"1 + -a[c,k] @// 7", "the quotient is negative and not whole"},
      {"1 + a[c,k] @% -7", "the quotient is negative and not whole"},
      {"1 + 5 @% (k - 1)", "the divisor is 0"},
      {"@int(int64(a[c,k]*a[c,k])) // a[c,k]", "does not fit in 32 bits"},
      {"a[c,k]@*a[c,k]", "does not fit in 32 bits"},
      {"int(@int64(1e11*a[c,k]))", "does not fit in 64 bits"},
      {"int(int64(a[c,k])@*4000000000000 // 4000000000000)", "does not fit in 64 bits"},
  };
  for (auto [formula, cause] : cases) {
    const std::string left = "y[c,k] <- ";
    const std::size_t mark = formula.find('@');
    const Stencil stencil = short_stencil(large_int + left + formula.erase(mark, 1));
    try {
      ir::check_call(stencil.instantiate(stencil.variants[0]), inputs_on_pair_of_cells(stencil, {}).make_call(Team()),
                     Team());
      ADD_FAILURE() << formula << " is accepted";
    } catch (const ir::InvalidCall& error) {
      EXPECT_THAT(error.what(), HasSubstr(cause)) << formula;
      EXPECT_EQ(error.place.column, left.size() + mark + 1) << formula;
    }
  }
  EXPECT_THAT(values_of(large_int + std::string("y[c,k] <- 6 // k if k > 0 else 0")),
              testing::ElementsAre(0, 6, 3, 0, 6, 3));
}

TEST(Int64, AgreesWithCompiledCode) {
  // The int outputs show the low digits, which a double would lose.
  expect_back_ends_agree(short_stencil(R"(in int64 cell,K a test [1e17, 3e17]
in int64 cell wide test [-3e17, 3e17]
in int64 cell,K offset valid [-k, nlev-1-k]
in int cell,K i test [0, 9]
in cell,K x
scalar int64 m = 4294967311
out int64 cell,K y z
out int64 cell flat
out int cell,K low
out cell,K ratio
t[c,k] = a[c,k + int(offset[c,k])] + int64(1e17*abs(x[c,k])) + abs(wide[c]) + int64(float(i[c,k]))
scan down {
  int64 total[c,k] = (total[c,k-1]*7 + t[c,k]) % 1000000000000000003  initially m
}
y[c,k] <- max_j(t[C2E2C[c,j],k]) // m + min(-total[c,k], wide[c]) where x[c,k] > 0
z[c,k] <- t[c,k] // i[c,k] if i[c,k] != 0 else 9223372036854775807
flat[c] <- wide[c] - total[c,ve-1] + 1
low[c,k] <- int((total[c,k] + sum_j(t[C2E2C[c,j],k])) % 1000) + k % 3 where k < int(int64(2*nlev - 25))
ratio[c,k] <- double(a[c,k])*1e-17 + floor(50*x[c,k]) // 0.1 + x[c,k] % 0.3
)"),
                         {Fusion::off, Fusion::on});
}

TEST(ExactInts, DivideBesideFloats) {
  expect_back_ends_agree(short_stencil(
      "in float cell,K x\nin int cell,K i test [0, 9]\nout float cell,K y\nout int cell,K z\n"
      "y[c,k] <- x[c,k] // 0.25 if k // 2 < nlev // 4 else x[c,k]\nz[c,k] <- min(k // i[c,k], 99) where i[c,k] > 0"));
}

}  // namespace
}  // namespace stencilbench
