#include "cli/gt4py_fixture.hpp"

namespace stencilbench {
namespace {

/// 2^-24 is lost where it is added to 1 in float, so the errors are known exactly.
constexpr const char* stencil_with_precisions = R"(stencil mine
type wp vp
precision mixed:  vp = float
precision single: vp = float, wp = float
in  wp cell,K  a  test [1, 2]  model 1
out vp cell,K  rough
out wp cell,K  fine as "q.fine"
scalar wp tiny  test 0.5  model 2.0^-24
rough[c,k] <- vp(a[c,k] + tiny)
fine[c,k] <- a[c,k] + tiny
)";

class CliPrecision : public Cli {
 protected:
  /// The first row of each case, by its precision.
  std::map<std::string, json> rows_of_generated() const {
    std::map<std::string, json> rows;
    const json document = json::parse(fine("export"));
    for (const json& row : document.at("benchmarks")) {
      if (row.at("implementation") == "generated") rows.emplace(row.at("precision").get<std::string>(), row);
    }
    return rows;
  }
};

TEST_F(CliPrecision, IsAnAxisWithPairedSpeedupsAndErrors) {
  write("mine.stencil", stencil_with_precisions);
  EXPECT_THAT(fine("run mine.stencil --precision single,mixed,double" + quick), ContainsRegex("q.fine +6.0e-08"));
  const std::map<std::string, json> rows = rows_of_generated();
  EXPECT_THAT(rows.at("double").at("name").get<std::string>(), Not(HasSubstr("precision")));
  EXPECT_THAT(rows.at("single").at("name").get<std::string>(), HasSubstr("/precision=single"));
  EXPECT_FALSE(rows.at("double").contains("error_max"));
  EXPECT_NEAR(rows.at("mixed").at("error_max/rough").get<double>(), 0x1p-24, 1e-14);
  EXPECT_EQ(rows.at("mixed").at("error_max/q.fine"), 0);
  EXPECT_NEAR(rows.at("single").at("error_rms/q.fine").get<double>(), 0x1p-24, 1e-14);
  EXPECT_GT(rows.at("single").at("speedup_over_double").get<double>(), 0);
  EXPECT_EQ(rows.at("single").at("compulsory_bytes").get<int>() * 2, rows.at("double").at("compulsory_bytes"));
}

TEST_F(CliPrecision, AStencilWithoutItIsToldSo) {
  EXPECT_THAT(refusal("validate mine.stencil --precision single" + small_matrix),
              HasSubstr("mine.stencil has no line 'precision single"));
  const Reply reply = call("explain mine.stencil --precision double,mixed --grid R2B0");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.err, HasSubstr("mine cannot run in mixed precision"));
  EXPECT_THAT(refusal("explain mine.stencil --precision singel"), HasSubstr("single"));
  write("mine.stencil", replaced(stencil_with_precisions, "vp(a[c,k] + tiny)", "a[c,k]"));
  EXPECT_THAT(refusal("explain mine.stencil --precision mixed --grid R2B0"),
              AllOf(HasSubstr("mine.stencil:9:"), HasSubstr("in mixed precision")));
}

TEST_F(CliPrecision, AScalarMayStillHaveTheName) {
  write("mine.stencil",
        replaced(replaced(fast_stencil(), "scalar factor", "scalar precision"), "factor*", "precision*"));
  fine("run mine.stencil --set precision=3" + quick);
  EXPECT_THAT(rows_of_generated().at("double").at("name").get<std::string>(), HasSubstr("/precision=3"));
}

TEST_F(CliPrecision, AReferenceOfDoublesIsLeftOut) {
  write("mine.stencil", stencil_with_precisions);
  write("mine.cpp", "#error it must not be built\n");
  const Reply reply = call("validate mine.stencil --precision single --fusion on --write-case it.nc" + small_matrix);
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.err, HasSubstr("mine.cpp uses no SB_TYPE_ macro"));
  std::filesystem::remove(path("mine.cpp"));
  EXPECT_THAT(call("explain mine.stencil --case it.nc").err, HasSubstr("no expected_* variables in double precision"));
  EXPECT_THAT(call("explain mine.stencil --case it.nc --precision single").err, Not(HasSubstr("expected_*")));
}

TEST_F(CliPrecision, ShippedReferencesPromoteNoFloatInSingle) {
  write("flags",
        "-DSB_TYPE_wp=float -DSB_TYPE_vp=float -DSB_SWITCH_limited_area=1 -DSB_SWITCH_type_shear=2 "
        "-DSB_SWITCH_istep=1 -DSB_SWITCH_lvn_only=0 -DSB_SWITCH_extra_diffu=1 -DSB_LEVELS_CONTIGUOUS");
  const Reply reply = shell("root='" STENCILBENCH_SOURCE_DIR
                            "'; for file in \"$root\"/references/*.cpp; do "
                            "grep -q SB_TYPE_wp \"$file\" || continue; echo built; ${CXX:-c++} -std=c++17 "
                            "-fsyntax-only -Werror=double-promotion "
                            "$(cat flags) -I\"$root/harness/bundle/embedded\" \"$file\" || exit; done");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_EQ(split(trim(reply.out), '\n').size(), 12);
}

TEST_F(CliPrecision, ShippedReferencesAgreeWithTheirStencils) {
  // One has a typed temporary and a comparison, and the other a scan of two types.
  fine(std::string("validate --grid lam:300 --levels 13 --fusion on --threads 1 ") +
       (full_test_run() ? "--precision mixed,single" : "--precision mixed '*cold_pools' 'solve_tridiagonal*'"));
}

TEST_F(CliGt4py, ProgramsFollowWpfloatAndVpfloat) {
  write("model/weather/typed.py", R"(import gt4py.next as gtx
from gt4py.next import astype

from weather.dims import CellDim, KDim

wpfloat = gtx.float64
vpfloat = wpfloat
Working = gtx.Field[gtx.Dims[CellDim, KDim], wpfloat]
Variable = gtx.Field[gtx.Dims[CellDim, KDim], vpfloat]


@gtx.field_operator
def _typed(a: Working) -> Variable:
    return astype(wpfloat("0.1") * a, vpfloat)


@gtx.program
def typed(a: Working, b: Variable):
    _typed(a, out=b)
)");
  EXPECT_THAT(fine("translate --gt4py model typed --precision mixed"),
              AllOf(ContainsRegex("in +cell,K +a"), ContainsRegex("out +float +cell,K +b")));
  const Reply reply = call("validate --gt4py model typed shift --precision single --fusion on" + small_matrix);
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, AllOf(HasSubstr("typed.default on R2B1 (single)"), ContainsRegex(" b +[1-9].[0-9]e-0[78]")));
  EXPECT_THAT(reply.err, HasSubstr("shift cannot run in single precision"));
}

}  // namespace
}  // namespace stencilbench
