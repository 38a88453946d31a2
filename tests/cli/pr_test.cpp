#include <map>

#include "cli/gt4py_fixture.hpp"
#include "support/lists.hpp"
#include "testing/gpu_toolkits.hpp"

namespace stencilbench {
namespace {

using ::testing::EndsWith;
using ::testing::Pair;
using ::testing::StartsWith;

/// Times a changed case once, which is enough to see that it was paired.
const std::string at_a_glance = quick + " --budget 0.001 --threshold 900%";

/// The folder "model" is a team's repository.
template <class Fixture>
class WithRepository : public Fixture {
 protected:
  void git(const std::string& script) const {
    const Reply reply = this->shell(
        "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=T GIT_COMMITTER_NAME=T EMAIL=t@example.invalid && cd model "
        "&& " +
        script);
    ASSERT_EQ(reply.status, 0) << reply;
  }

  void commit_as(const std::string& tag) const {
    git(fmt::format("git init -q && git add -A && git commit -q --allow-empty -m {0} && git tag {0}", tag));
  }

  Reply pr(int status, const std::string& words, const std::string& folder = "model") const {
    Reply reply = this->shell(
        fmt::format(R"(out=$PWD/out; cd '{}' && exec '{}' pr --out "$out" {})", folder, STENCILBENCH_PROGRAM, words));
    EXPECT_EQ(reply.status, status) << words << "\n" << reply;
    return reply;
  }

  /// "verdict method" by variant.
  std::map<std::string, std::string> verdicts(const std::string& part = "/generated/cpu/") const {
    std::map<std::string, std::string> found;
    const json report = json::parse(this->read("out/report.json"));
    for (const json& entry : report.at("cases")) {
      const std::string name = entry.at("name");
      if (name.find(part) != std::string::npos)
        found[split(name, '/')[0]] =
            entry.at("verdict").get<std::string>() + " " + entry.at("method").get<std::string>();
    }
    return found;
  }
};

using CliPr = WithRepository<Cli>;
using CliPrGt4py = WithRepository<CliGt4py>;

TEST_F(CliPr, LeadsWithTheEditedLineAndLeavesTheRepositoryAlone) {
  write("model/dy core/[x] é's.stencil", fast_stencil());
  write("model/physics/other.stencil", fast_stencil("other"));
  commit_as("base");
  write("model/dy core/[x] é's.stencil", slow_stencil());
  commit_as("slow");
  write("model/physics/other.stencil", "work in progress");
  const std::string state = "find model -type f | sort | xargs -d '\\n' cksum";
  const std::string before = shell(state).out;

  const Reply reply = pr(1, "base --no-gpu --" + decisive, "model/physics");
  EXPECT_THAT(verdicts(),
              ElementsAre(Pair("mine.default", "regressed paired"), Pair("other.default", "unchanged identical")));
  EXPECT_THAT(reply.out,
              AllOf(HasSubstr("(regressed):\n    --- dy core/[x] é's.stencil\n"), HasSubstr("    +s1[c,k] = "),
                    Not(HasSubstr("sb_call")), EndsWith("Regression: 1 regressed, 1 unchanged.\n")));
  EXPECT_THAT(reply.err, AllOf(HasSubstr("uncommitted changes are left out"), Not(HasSubstr("other.default"))));
  EXPECT_THAT(read("out/report.md"), AllOf(StartsWith("## Regression"), HasSubstr("```diff\n--- dy core/")));
  EXPECT_THAT(read("out/junit.xml"), HasSubstr("<failure "));
  EXPECT_THAT(expect(1, "compare base --db out/comparison.db --show-code"), HasSubstr("in the generated code:"));
  EXPECT_EQ(shell(state).out, before);
  EXPECT_THAT(entries_of(path("tmp")), ElementsAre());
}

TEST_F(CliPr, TellsRenamedFromRemovedAndNewlyBrokenFromBrokenAlready) {
  write("model/a.stencil", fast_stencil("moved"));
  write("model/b.stencil", replaced(fast_stencil("old_name"), "+ 1", "+ 2"));
  write("model/c.stencil", replaced(fast_stencil("doomed"), "+ 1", "+ 3"));
  write("model/d.stencil", fast_stencil("fragile"));
  write("model/draft.stencil", "oops");
  write("model/copy/a.stencil", replaced(fast_stencil("moved"), "+ 1", "+ 4"));
  commit_as("base");
  git("mkdir new && git mv a.stencil new/ && echo '# A comment.' >> new/a.stencil && rm b.stencil");
  write("model/renamed.stencil", replaced(fast_stencil("new_name"), "+ 1", "+ 2"));
  commit_as("tidy");
  EXPECT_THAT(pr(0, "base --" + quick).out,
              AllOf(HasSubstr("broken at both revisions: 1 variant. The first error: draft.stencil:1"),
                    EndsWith("No regression: 4 unchanged.\n")));

  git("rm c.stencil && echo oops >> d.stencil");
  commit_as("harm");
  EXPECT_THAT(pr(3, "tidy --" + quick).out, HasSubstr(" d.stencil:8:"));
  EXPECT_THAT(verdicts(), ElementsAre(Pair("doomed.default", "missing none"), Pair("fragile.default", "failed none"),
                                      Pair("moved.default", "unchanged identical"),
                                      Pair("new_name.default", "unchanged identical")));
  pr(0, "tidy -- 'new_*' new/" + quick);
  EXPECT_EQ(verdicts().size(), 2);
}

TEST_F(CliPr, JudgesAFirstStencilAndARenamedField) {
  write("model/README", "");
  commit_as("empty");
  write("model/mine.stencil", fast_stencil());
  commit_as("first");
  write("model/mine.stencil", replaced(replaced(fast_stencil(), "  a  ", "  q  "), "*a[", "*q["));
  commit_as("second");
  EXPECT_THAT(pr(0, "empty first --no-gpu --" + quick).out, EndsWith("No regression: 1 new.\n"));
  pr(0, "first --no-gpu --" + at_a_glance);
  EXPECT_THAT(verdicts()["mine.default"], EndsWith(" paired"));
  EXPECT_THAT(pr(2, "empty empty").err, HasSubstr("neither revision has a .stencil file"));
}

TEST_F(CliPr, ARenamedAndEditedStencilMeetsItsOldSelfAndNoStranger) {
  write("model/a.stencil", fast_stencil("damp_wind"));
  write("model/b.stencil", replaced(fast_stencil("fragile"), "+ 1", "+"));
  commit_as("base");
  write("model/a.stencil", replaced(slow_stencil(), "mine", "relax"));
  commit_as("renamed");
  EXPECT_THAT(pr(1, "base --no-gpu --" + decisive).out, HasSubstr("was damp_wind.default"));
  write("model/a.stencil",
        replaced(fast_stencil("stranger"), "factor*a[c,k]\nb[c,k] <- t[c,k] + 1", "exp(a[c,k])\nb[c,k] <- -t[c,k]"));
  commit_as("replaced");
  pr(3, "base --no-gpu --" + quick);
  EXPECT_THAT(verdicts(), ElementsAre(Pair("damp_wind.default", "missing none"), Pair("stranger.default", "new none")));
  pr(0, "base --no-gpu --pair damp_wind=stranger --" + at_a_glance);
  EXPECT_THAT(verdicts(), ElementsAre(Pair("stranger.default", EndsWith(" paired"))));
  EXPECT_THAT(pr(2, "base --pair damp_wnd=stranger --" + quick).err, HasSubstr("Did you mean 'damp_wind'?"));
  EXPECT_THAT(pr(2, "base --pair x=y --" + quick).err, HasSubstr("have no such stencils"));
  EXPECT_THAT(pr(2, "base --pair x+=y").err, HasSubstr("expected OLD=NEW"));

  write("model/b.stencil", fast_stencil("fragile"));
  commit_as("repaired");
  pr(0, "replaced --no-gpu --" + quick);
  EXPECT_THAT(read("out/report.md"),
              AllOf(StartsWith("## No regression shown: 1 new, 1 unchanged; 1 of these failed in the base"),
                    HasSubstr("it failed in the base: b.stencil:")));
}

TEST_F(CliPr, OnItsOwnArraysTheBaseGetsTheSameWork) {
  // The old code does all its work where the mask is set, which was nowhere in its own description.
  const auto masked = [](const std::string& mask, const std::string& share) {
    return replaced(replaced(slow_stencil(1), "out cell",
                             fmt::format("in bool cell {} test share(0.5) model share({})\nout cell", mask, share)),
                    "weight*s20[c,k]", "weight*s20[c,k] where " + mask + "[c]");
  };
  write("model/mine.stencil", masked("steep", "0"));
  commit_as("base");
  write("model/mine.stencil", masked("is_steep", "1"));
  commit_as("renamed");
  EXPECT_THAT(pr(0, "base --no-gpu --format json --" + decisive).out, HasSubstr("the base had its own arrays\""));
  EXPECT_THAT(verdicts(), ElementsAre(Pair("mine.default", "unchanged paired")));
}

TEST_F(CliPr, WorksInAShallowCloneAndRefusesWhatItCannotFind) {
  write("model/mine.stencil", fast_stencil());
  for (const char* tag : {"one", "two", "three"}) commit_as(tag);
  git("git clone -q --depth 2 \"file://$PWD\" ../shallow");
  EXPECT_EQ(shell("cd shallow && '" STENCILBENCH_PROGRAM "' pr HEAD^ -- --grid R2B0 >&2 && git status --short").out,
            "");
  EXPECT_THAT(read("shallow/results/pull-request/report.md"), StartsWith("## No regression: 1 unchanged"));
  pr(0, "HEAD^ -- --grid R2B0", "shallow");
  EXPECT_THAT(pr(2, "HEAD~2", "shallow").err, HasSubstr("there is no commit 'HEAD~2'. This clone is shallow"));
  EXPECT_FALSE(has("out/report.md"));
  EXPECT_THAT(pr(2, "one -- mien --grid R2B0").err, HasSubstr("Did you mean 'mine'?"));
  EXPECT_THAT(pr(2, "one -- --set fcator=1 --grid R2B0").err, HasSubstr("no selected stencil has this name"));
  EXPECT_THAT(pr(2, "one -- --db x").err, HasSubstr("--db is not for"));
}

TEST_F(CliPr, SaysWhenRegistersWereNotChecked) {
  write("model/mine.stencil", fast_stencil());
  commit_as("base");
  write("model/mine.stencil", replaced(fast_stencil(), "+ 1", "+ 2"));
  commit_as("head");
  const ScopedVariable no_hiprtc("STENCILBENCH_HIPRTC", "/absent/libhiprtc.so");
  pr(0, "base --" + at_a_glance);
  EXPECT_THAT(read("out/report.md"), HasSubstr("**Warning:** GPU registers were not checked for gfx942: "));
  EXPECT_THAT(verdicts("/model_grid=R2B6"), ElementsAre(Pair("mine.default", "unchanged modelled")));
  SKIP_WITHOUT_GPU_TOOLKIT(Backend::cuda);
  EXPECT_THAT(verdicts("/cuda/"), ElementsAre(Pair("mine.default", "unchanged compiled")));
}

TEST_F(CliPr, JudgesWhatATeamsOwnGeneratorMakesAtEachRevision) {
  const auto write_generator = [&](int repeats) {
    write("model/generate.sh", fmt::format(R"sh(mkdir kernels && cd kernels
printf 'stencil mine\nsources k.cpp\nroutine k\nlayout elements-contiguous\narguments num_cells, nlev, a, b\n' > ours.manifest
cat > k.cpp << END
extern "C" void k(int n, int nlev, const double* a, volatile double* b) {{
  for (int repeat = 0; repeat < {}; ++repeat)
    for (int i = 0; i < n * nlev; ++i) b[i] = 2 * a[i] + 1;
}}
END
)sh",
                                           repeats));
  };
  write("model/deep/mine.stencil", fast_stencil());
  write_generator(1);
  commit_as("base");
  write_generator(100);
  commit_as("slow");
  const std::string generator = " --build 'sh generate.sh' --foreign kernels --";
  EXPECT_THAT(pr(1, "base" + generator + decisive).out,
              AllOf(HasSubstr("--show-code"), Not(HasSubstr("repeat < 100;"))));
  EXPECT_THAT(read("out/report.md"),
              ::testing::ContainsRegex("<summary>Generated code.*\\+  for \\(int repeat = 0; repeat < 100;"));
  EXPECT_THAT(verdicts("/foreign/"), ElementsAre(Pair("mine.default", "regressed paired")));
  EXPECT_FALSE(has("model/kernels"));

  write("model/generate.sh", "echo 'error: no compiler'; exit 1");
  commit_as("broken");
  pr(2, "slow" + generator + quick);
  EXPECT_THAT(read("out/report.md"), StartsWith("## No comparison: the head does not build\n\n    error: no compiler"));
}

TEST_F(CliPr, TouchesNoFileThatItDidNotWrite) {
  write("model/mine.stencil", fast_stencil());
  commit_as("base");
  write("out/suite.json", "mine");
  write("out/report.md", "my notes");
  EXPECT_THAT(pr(2, "base -- --grid R2B0").err, HasSubstr("report.md: stencilbench did not write this file"));
  EXPECT_EQ(read("out/report.md"), "my notes");
  std::filesystem::remove(path("out/report.md"));
  pr(0, "base -- --grid R2B0");
  pr(0, "base -- --grid R2B0");
  EXPECT_EQ(read("out/suite.json"), "mine");
  write("out/report.md", read("out/report.md") + "Looks fine to me.");
  pr(2, "base -- --grid R2B0");
  EXPECT_THAT(read("out/report.md"), EndsWith("Looks fine to me."));
}

TEST_F(CliPr, ASecondJobInOneFolderIsToldOfTheFirst) {
  write("model/mine.stencil", fast_stencil());
  commit_as("base");
  // The first job's build command starts the second.
  const std::string second = fmt::format("\"{}\" pr HEAD --out \"{}\"", STENCILBENCH_PROGRAM, path("out").string());
  pr(0, fmt::format("base --build '! {}' -- --grid R2B0", second));
  EXPECT_THAT(read("out/build-head.log"), HasSubstr("another `stencilbench pr` is using this folder"));
}

TEST_F(CliPrGt4py, WorkThatDependsOnInventedInputsGetsNoVerdict) {
  const auto write_damping = [&](const std::string& value) {
    write("model/weather/damp.py", fmt::format(R"(import gt4py.next as gtx
from gt4py.next import tanh, where

from weather.dims import CellDim, Field, KDim

Mask = gtx.Field[gtx.Dims[CellDim, KDim], bool]


@gtx.field_operator
def _damp(a: Field, steep: Mask, rate: float) -> Field:
    return {}


@gtx.program
def damp(a: Field, steep: Mask, rate: float, b: Field):
    _damp(a, steep, rate, out=b)
)",
                                               value));
  };
  const std::string costly = "rate * tanh(tanh(tanh(tanh(tanh(tanh(tanh(tanh(a))))))))";
  write_damping("rate * a");
  commit_as("plain");
  write_damping(costly);
  commit_as("costly");
  write_damping("where(steep, " + costly + ", a)");
  commit_as("masked");
  write("model/damp.calls", "program damp\nscalar rate = 2\nfield steep test share(0.5) model share(0.5)\n");
  commit_as("described");

  // A factor changes no work, so it is only marked.
  EXPECT_THAT(pr(1, "plain costly --no-gpu -- damp" + decisive).out, HasSubstr("assumed: rate"));
  EXPECT_THAT(read("out/run-head.txt"), HasSubstr("damp.default (assumed inputs)"));
  EXPECT_THAT(pr(0, "plain masked --no-gpu -- damp" + decisive).out,
              HasSubstr("the work depends on steep, which nobody described"));
  EXPECT_THAT(verdicts(), ElementsAre(Pair("damp.default", "inconclusive paired")));
  pr(0, "masked plain --no-gpu -- damp" + decisive);
  EXPECT_THAT(verdicts(), ElementsAre(Pair("damp.default", "inconclusive paired")));
  EXPECT_THAT(pr(1, "plain described --no-gpu -- damp" + decisive).out, Not(HasSubstr("assumed:")));
}

class CliPrRefactoring : public CliPrGt4py {
 protected:
  /// Each of the parameters is a field, unless it has an annotation. The last is the output.
  void write_step(const std::string& name, std::vector<std::string> parameters, const std::string& value) const {
    const std::string out = parameters.back();
    parameters.pop_back();
    const auto typed = [](const std::string& one) {
      return one.find(':') == std::string::npos ? one + ": Field" : one;
    };
    const auto bare = [](const std::string& one) { return split(one, ':')[0]; };
    write("model/weather/" + name + ".py",
          fmt::format(R"(import gt4py.next as gtx
from gt4py.next import tanh, where
from weather.dims import CellDim, Field, KDim

Mask = gtx.Field[gtx.Dims[CellDim, KDim], bool]

@gtx.field_operator
def _{0}({1}) -> Field:
    return {2}

@gtx.program
def {0}({1}, {4}: Field):
    _{0}({3}, out={4})
)",
                      name, join(mapped(parameters, typed), ", "), value, join(mapped(parameters, bare), ", "), out));
  }

  static std::string costly(const std::string& field) {
    return "tanh(tanh(tanh(tanh(tanh(tanh(tanh(tanh(" + field + "))))))))";
  }

  json reported(const std::string& start) const {
    const json report = json::parse(read("out/report.json"));
    for (const json& entry : report.at("cases")) {
      if (entry.at("name").get<std::string>().starts_with(start)) return entry;
    }
    return {};
  }
};

TEST_F(CliPrRefactoring, ARenamedProgramWithRenamedParametersKeepsAnUncommittedDescription) {
  write_step("damp", {"wind", "steep: Mask", "rate: float", "on: bool", "calm"},
             "where(steep, rate * wind, wind) if on else wind");
  commit_as("base");
  git("rm weather/damp.py");
  write_step("damp_wind", {"wind", "is_steep: Mask", "active: bool", "calm"},
             "where(is_steep, " + costly("wind") + ", wind) if active else wind");
  commit_as("head");
  write("model/mine.calls",
        "program damp\nscalar rate = 2\nfield steep test share(0.5) model share(1)\nvariant v: on = true\n");
  EXPECT_THAT(pr(1, "base --no-gpu -- 'damp*'" + decisive).out, HasSubstr("not committed were used: mine.calls"));
  EXPECT_THAT(verdicts(), ElementsAre(Pair("damp_wind.v", "regressed paired")));
  git("mv mine.calls ..");
  pr(0, "head base --no-gpu --calls ../mine.calls -- damp" + decisive);
  EXPECT_THAT(verdicts(), ElementsAre(Pair("damp.v", "improved paired")));
}

TEST_F(CliPrRefactoring, AProgramIsRemovedOnlyWithAllItsUses) {
  write("model/run.py", "from weather.shift import shift\n");
  commit_as("base");
  git("rm weather/shift.py");
  commit_as("accident");
  EXPECT_THAT(pr(3, "base --" + quick).out, HasSubstr("run.py:1 still refers to it"));
  git("rm run.py");
  commit_as("tidy");
  EXPECT_THAT(pr(0, "base --" + quick).out, EndsWith("No regression: 1 removed, 3 unchanged.\n"));
  EXPECT_THAT(read("out/junit.xml"), Not(HasSubstr("<error")));
}

TEST_F(CliPrRefactoring, MergedAndSplitProgramsAreComparedAsSums) {
  write_step("lift", {"wind", "lifted"}, "2.0 * wind + 7.0");
  write_step("squash", {"lifted", "flat"}, costly("lifted"));
  commit_as("two");
  git("rm weather/lift.py weather/squash.py");
  write_step("both", {"wind", "flat"}, costly("2.0 * wind + 7.0"));
  commit_as("one");
  EXPECT_THAT(pr(0, "two --no-gpu -- both" + quick).out,
              ::testing::ContainsRegex("add --pair (lift.squash|squash.lift)=both"));
  // With only the first term of each sum, these would be far from 1.
  pr(0, "two --no-gpu --pair lift+squash=both -- both" + decisive);
  EXPECT_THAT(verdicts(), ElementsAre(Pair("both.default", "unchanged paired")));
  pr(0, "one two --no-gpu --pair both=lift+squash -- lift" + decisive);
  EXPECT_THAT(verdicts(), ElementsAre(Pair("lift.default+squash.default", "unchanged paired")));

  write("model/step.calls", "program lift\ncalls 1\nprogram squash\ncalls 1\nprogram both\ncalls 20\n");
  pr(1, "two --no-gpu -- both" + decisive);
  EXPECT_THAT(reported("both.").at("note").get<std::string>(), HasSubstr("weighed by the calls"));
  EXPECT_GT(reported("both.").at("ratio"), 8);
  pr(0, "one two --no-gpu -- both" + at_a_glance);
  EXPECT_THAT(verdicts(), ElementsAre(Pair(HasSubstr(".default+"), EndsWith(" paired"))));
}

TEST_F(CliPrGt4py, WeighsAChangeByTheUntouchedCallsOfAStepOnlyIfAsked) {
  write("model/weather.calls", read("model/weather.calls") + "calls 1000\n");
  commit_as("base");
  write_shared_operator("sqrt(a * a)");
  commit_as("head");
  const std::string options = replaced(at_a_glance, "--processes 1", "--processes 4");
  const auto step_of = [&](const std::string& option) {
    return json::parse(pr(0, "base --no-gpu --format json -- " + option + options).out).at("time_steps").at(0);
  };
  const json part = step_of("");
  EXPECT_EQ(part["cases"], 2);
  EXPECT_EQ(part["ratio"], nullptr);
  const json whole = step_of("--step");
  EXPECT_EQ(whole["cases"], 3);
  EXPECT_EQ(whole["verdict"], "unchanged") << whole;
}

TEST_F(CliPrGt4py, ACallThatLeavesAStepCountsAsOneThatJoinsItDoes) {
  const auto describe = [&](const std::string& tag, const std::string& blend, const std::string& shift) {
    write("model/weather.calls",
          fmt::format("program blend\nvariant plain: doubled = false\nvariant doubled: doubled = true\n{}\n"
                      "program shift\nvariant default: doubled = false\n{}\n",
                      blend, shift));
    commit_as(tag);
  };
  describe("none", "", "");
  describe("plain", "calls plain = 5", "");
  describe("doubled", "calls doubled = 5", "");
  describe("described", "calls doubled = 5", "calls 1");
  const auto judged = [&](const std::string& revisions) {
    return json::parse(pr(0, revisions + " --no-gpu --format json -- --step" + at_a_glance).out);
  };
  const json switched = judged("plain doubled").at("time_steps").at(0);
  EXPECT_EQ(switched["cases"], 2);
  EXPECT_THAT(switched["note"].get<std::string>(), Not(HasSubstr("without a time")));
  for (const char* revisions : {"doubled described", "described doubled"}) {
    const json step = judged(revisions).at("time_steps").at(0);
    EXPECT_EQ(step["verdict"], "inconclusive") << "one side does not say how often it is called";
    EXPECT_THAT(step["note"].get<std::string>(), HasSubstr("not compared: shift.default"));
  }
  EXPECT_THAT(judged("none none").at("warnings").dump(), HasSubstr("--step gives no verdict"));
}

TEST_F(CliPrRefactoring, AProgramIsNotBlamedForWorkThatItTakesOver) {
  write_step("squash", {"wind", "flat"}, costly("wind"));
  write_step("lift", {"flat", "lifted"}, "2.0 * flat + 7.0");
  write("model/step.calls", "program lift\ncalls 5\nprogram squash\ncalls 5\n");
  commit_as("two");
  git("rm weather/squash.py");
  write_step("lift", {"wind", "lifted"}, "2.0 * " + costly("wind") + " + 7.0");
  commit_as("one");
  pr(0, "two --no-gpu -- lift" + decisive);
  EXPECT_THAT(verdicts(), ElementsAre(Pair("lift.default", "unchanged paired")));
}

TEST_F(CliPrGt4py, AnEditedHelperSelectsItsProgramsAndIsShownAsPython) {
  commit_as("base");
  write_shared_operator("sqrt(a * a)");
  commit_as("head");
  const Reply reply = pr(0, "base --no-gpu -- blend.plain shift" + at_a_glance);
  EXPECT_THAT(verdicts(),
              ElementsAre(Pair("blend.plain", EndsWith(" paired")), Pair("shift.default", "unchanged identical")));
  const std::string diff = compared("base --db out/comparison.db", "blend.").at("stencil_diff");
  EXPECT_THAT(diff,
              AllOf(StartsWith("--- weather/shared.py\n"), EndsWith("-    return 2.0 * a\n+    return sqrt(a * a)\n")));

  write_shared_operator("sqrt(");
  commit_as("broken");
  EXPECT_THAT(pr(3, "head --" + quick).out,
              AllOf(HasSubstr(" weather/shared.py:9:"), EndsWith("3 failed, 1 unchanged.\n")));
}

}  // namespace
}  // namespace stencilbench
