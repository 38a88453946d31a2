#include "measure/inputs/level_cut.hpp"

#include "measure/short_call.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

struct CutCalls : ShortCall {
  using ShortCall::ShortCall;

  /// The levels with both bounds cut, with only the start, and with only the end.
  std::string levels(const Scalars& given = {}) {
    std::string text;
    for (const LevelCut cut : {LevelCut{true, true}, LevelCut{true, false}, LevelCut{false, true}}) {
      Validator* made = cuts.make(cut, given);
      text += made == nullptr ? "none "
                              : fmt::format("{}:{} ", made->call().scalars.at(builtin::vertical_start),
                                            made->call().scalars.at(builtin::vertical_end));
    }
    return text;
  }

  LevelCuts cuts{program, stencil.variants[0], inputs, std::move(validator), team, nullptr};
};

TEST(LevelCuts, CutEachBoundThatTheStencilAllows) {
  const std::string fields = "in cell,K a\nout cell,K y\n";
  const std::string copy = fields + "y[c,k] <- a[c,k]";
  EXPECT_EQ(CutCalls(copy).levels(), "3:8 3:11 0:8 ");
  EXPECT_EQ(CutCalls(copy).levels({{builtin::vertical_start, 0}}), "none none 0:8 ");
  EXPECT_EQ(CutCalls("domain cell[0, n), K[nlev-2, nlev)\n" + copy).levels(), "none 10:11 9:10 ");
  EXPECT_EQ(CutCalls("domain cell[0, n), K[0, 1)\n" + copy).levels(), "none none none ");
  EXPECT_EQ(CutCalls(fields + "scan down { s[c,k] = a[c,k] if k == 0 else s[c,k-1] }\ny[c,k] <- s[c,k]").levels(),
            "none none 0:8 ");
  EXPECT_EQ(CutCalls(fields + "y[c,k] <- sqrt(ve - nlev + 1.0)").levels(), "none 3:11 none ");
}

TEST(LevelCuts, ExpectWhatTheWholeProgramGivesWithTheirOwnInputs) {
  CutCalls call(R"(domain cell[row(2), n), K[0, nlev)
in cell,K a
in cell,K b test [vs, ve]
inout cell,K y
scalar middle = (vs + ve)/3
flux[e,k] = sum_j(a[E2C[e,j],k])
t[c,k] = sum_j(flux[C2E[c,j],k])
y[c,k] <- y[c,k] + middle*b[c,k] + sum_j(t[C2E2C[c,j],k]))",
                "lam:1200");
  for (const LevelCut cut : {LevelCut{true, true}, LevelCut{false, true}}) {
    Validator& made = *call.cuts.make(cut, {});
    const Scalars& scalars = made.call().scalars;
    EXPECT_EQ(scalars.at(builtin::horizontal_end) - scalars.at(builtin::horizontal_start), 509);
    EXPECT_EQ(scalars.at("middle"), (cut.start ? 11 : 8) / 3.0);
    const RandomInputs inputs(call.stencil, call.mesh, scalars, InputSet::test);
    Validator whole(call.program, inputs, call.team);
    whole.expect_from_interpreter();
    EXPECT_EQ(find_change("y", made.expected().at("y"), whole.expected().at("y")), std::nullopt);
  }
}

TEST(LevelCuts, CoverAllElementsIfTheFirstAreNotWritten) {
  CutCalls call("in cell,K a\nout cell,K y\ny[c,k] <- a[c,k] where c > 1000", "R2B2");
  EXPECT_EQ(call.cuts.make({true, true}, {})->call().scalars.at(builtin::horizontal_end), 1278);
}

}  // namespace
}  // namespace stencilbench
