// GT4Py programs as cases. What a construct means is tested with the front end.

#include "cli/gt4py_fixture.hpp"
#include "mesh/netcdf_file.hpp"
#include "results/store.hpp"

namespace stencilbench {
namespace {

/// Each command starts Python, which makes these too slow for every build.
class CliGt4pyInFull : public CliGt4py {
 protected:
  void SetUp() override {
    SKIP_UNLESS_FULL();
    CliGt4py::SetUp();
  }
};

TEST_F(CliGt4py, ListsAndTranslatesWithoutRunningTheUsersCode) {
  const std::string trap = "open('" + path("ran").string() + "', 'w')\n";
  for (const char* file : {"json.py", "ast.py", "sitecustomize.py", "model/weather/__init__.py"}) write(file, trap);
  write("home/python/stencilbench/read.py", trap);
  const Reply listed = call("list --gt4py model", "PYTHONPATH=$PWD STENCILBENCH_HOME=home");
  EXPECT_EQ(listed.out, "blend.plain\nblend.doubled\ncalculate_nabla4.default\nshift.default\n") << listed;
  EXPECT_EQ(fine("list model/weather/blend.py:blend.doubled mine.stencil"), "mine.default\nblend.doubled\n");
  EXPECT_THAT(fine("list --gt4py model 'calc*' --details"), HasSubstr("none; checked against the interpreter"));

  write("shift.stencil", fine("translate --gt4py model shift"));
  EXPECT_EQ(fine("translate model/weather/shift.py"), read("shift.stencil"));
  EXPECT_EQ(fine("list shift.stencil"), "shift.default\n");
  EXPECT_FALSE(has("ran"));
  EXPECT_FALSE(has("model/weather/__pycache__"));
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));

  EXPECT_THAT(refusal("list --gt4py model blnd"), HasSubstr("blend"));
  EXPECT_THAT(refusal("list --gt4py absent"), HasSubstr("--gt4py absent: there is no such folder"));
  EXPECT_THAT(refusal("translate calculate_nabla4"), HasSubstr("is no GT4Py program"));
}

TEST_F(CliGt4py, GivenDescriptionsComeFirst) {
  write("given/mine.calls", "program shift\nvariant mine: doubled = true\nbenchmark\n");
  EXPECT_EQ(fine("list --gt4py model shift --calls given/mine.calls"), "shift.mine\n");
  EXPECT_THAT(fine("translate model/weather/shift.py --calls given/mine.calls"), HasSubstr("variant mine"));
  write("given/suite.json", R"({"entries": [{"select": "shift", "calls": "mine.calls", "grid": "R2B0"}]})");
  EXPECT_THAT(fine("run --gt4py model --suite given/suite.json --fusion on --processes 1 --rounds 1 --json -"),
              HasSubstr("shift.mine/"));
  EXPECT_THAT(call("list mine.stencil --calls given/mine.calls").err, HasSubstr("--calls is not used"));
  EXPECT_THAT(refusal("list --gt4py model --calls absent.calls"), HasSubstr("absent.calls: cannot be read"));
}

TEST_F(CliGt4py, AStepIsTheDescribedCallsWithTheirCounts) {
  EXPECT_EQ(fine("list --gt4py model --step"), "blend.plain\nblend.doubled\n");
  EXPECT_THAT(refusal("list --gt4py model shift --step"), HasSubstr("no description has a line `calls`"));
  const json run =
      json::parse(fine("run --gt4py model --step --json - --rounds 1 --fusion on --processes 1" + small_matrix));
  std::map<std::string, double> seconds;
  for (const json& row : run.at("benchmarks")) seconds[row.at("variant")] = row.at("real_time").get<double>() / 1e9;
  const double expected = 5 * seconds.at("plain") + seconds.at("doubled");
  EXPECT_NEAR(run["context"]["stencilbench"].at("step_seconds").get<double>(), expected, 1e-9 * expected);
}

TEST_F(CliGt4py, FindsTheNewestPythonThatRunsAndNeedsNoneForStencils) {
  const auto script = [&](const std::string& name, const std::string& body) {
    write(name, "#!/bin/sh\n" + body + "\n");
    std::filesystem::permissions(path(name), std::filesystem::perms::owner_all);
  };
  const std::string bare = "-u STENCILBENCH_PYTHON PATH=$PWD/bin XDG_DATA_HOME=$PWD/data ";
  script("bin/python3.14", "echo 'pyenv: command not found'; exit 127");
  script("bin/python3", "echo 3.6");
  EXPECT_THAT(refusal("list --gt4py model", bare), AllOf(HasSubstr("needs Python 3.10"), HasSubstr("python3 is 3.6")));
  EXPECT_THAT(refusal("list --gt4py model", "STENCILBENCH_PYTHON=bin/python3"), HasSubstr("which is Python 3.6"));
  EXPECT_THAT(refusal("list --gt4py model", "STENCILBENCH_PYTHON=absent"), HasSubstr("does not run as Python 3"));
  EXPECT_EQ(call("list mine.stencil calculate_nabla4", bare + "STENCILBENCH_PYTHON=absent").status, 0);

  script("bin/python3.11", R"(case "$*" in *version_info*) echo 3.11 ;; *) echo too old >&2; exit 1 ;; esac)");
  EXPECT_THAT(refusal("list --gt4py model", bare), HasSubstr("python3.11, exited with status 1:\ntoo old"));
  script("data/stencilbench/toolkits/python/bin/python3",
         fmt::format(R"(case "$*" in *version_info*) echo 3.12 ;; *) exec '{}' "$@" ;; esac)",
                     find_python().program.string()));
  EXPECT_EQ(call("list --gt4py model shift", bare).out, "shift.default\n");
}

TEST_F(CliGt4py, CasesKeepApartFromShippedStencilsOfTheSameName) {
  if (!find_program("git")) GTEST_SKIP() << "git is not installed";
  const std::string head = commit("first");
  EXPECT_THAT(fine("run calculate_nabla4 --auto-baseline" + quick), HasSubstr("saved as the baseline"));
  EXPECT_THAT(fine("run --gt4py model --auto-baseline" + quick), HasSubstr("saved as the baseline"));
  EXPECT_THAT(timed_stencils(), ElementsAre("blend", "calculate_nabla4"));
  const stencilbench::Run run = Store::open_for_reading(path("results/stencilbench.db")).load_run(2);
  EXPECT_EQ(run.info.commit, head);
  EXPECT_EQ(run.cases.at(0).metrics.at("calls_per_step"), 5);
  EXPECT_THAT(run.cases.back().name,
              ContainsRegex("^calculate_nabla4.default/generated/cpu/R2B1/L64/fusion=on/cache=warm/language=gt4py"));
  EXPECT_EQ(run.cases.back().reference_name, "");

  EXPECT_THAT(fine("history calculate_nabla4 --gt4py model"),
              AllOf(HasSubstr("language=gt4py"), Not(HasSubstr("reference"))));
  EXPECT_THAT(fine("history model/weather/blend.py"), AllOf(HasSubstr("blend.plain"), Not(HasSubstr("nabla4"))));

  write("run.csv", fine("export --format csv"));
  fine("import run.csv --db other.db");
  EXPECT_EQ(Store::open_for_reading(path("other.db")).load_run(1).cases.back().config, run.cases.back().config);

  // A run of both kinds, against a baseline with more of each.
  write("both.json", R"({"entries": [{"select": "calculate_nabla4"}, {"gt4py": "model", "select": "*"}]})");
  write("fewer.json", R"({"entries": [{"select": "calc*4"}, {"gt4py": "model", "select": "s*"}]})");
  fine("run --suite both.json" + quick);
  for (const char* arguments : {"calculate_nabla4", "--gt4py model", "--suite fewer.json"}) {
    EXPECT_THAT(fine(fmt::format("run {} --baseline 3 --changed-only{}", arguments, quick)), Not(HasSubstr("missing")));
  }
  std::filesystem::remove(path("model/weather/shift.py"));
  expect(3, "run --gt4py model '*' --baseline 3 --changed-only" + quick);
  EXPECT_EQ(compared("3", "shift").at("verdict"), "missing");
  std::filesystem::remove(path("model/weather/blend.py"));
  expect(3, "run --gt4py model --baseline 2 --changed-only" + quick);
  EXPECT_EQ(compared("2", "blend").at("verdict"), "missing");
}

TEST_F(CliGt4py, AnEditToASharedOperatorSelectsExactlyItsUsers) {
  fine("run --gt4py model '*'" + quick);
  const std::string again = "run --gt4py model '*' --baseline 1 --changed-only --budget 0.1 --threshold 1000%" + quick;
  write("model/weather/shift.py", "# A comment moves every line.\n" + read("model/weather/shift.py"));
  fine(again);
  EXPECT_THAT(timed_stencils(), ::testing::IsEmpty());
  write_shared_operator("2.5 * a");
  fine(again);
  EXPECT_THAT(timed_stencils(), ElementsAre("blend", "calculate_nabla4"));
}

TEST_F(CliGt4py, ABrokenFileCostsOnlyTheProgramsThatNeedIt) {
  fine("run --gt4py model '*'" + quick);
  write_shared_operator("2.0 * (a");
  const std::string table = expect(3, "run --gt4py model '*' --baseline 1" + quick);
  EXPECT_THAT(table, AllOf(HasSubstr("FAILED"), HasSubstr("shared.py:9:")));
  EXPECT_THAT(timed_stencils(), ElementsAre("shift"));
  EXPECT_EQ(compared("1", "blend.doubled").at("verdict"), "failed");
  EXPECT_THAT(expect(3, "validate --gt4py model '*' --grid R2B0 --levels 4 --fusion on"),
              AllOf(HasSubstr("ok      shift.default"), HasSubstr("FAILED  blend.plain")));
  const Reply listed = call("list --gt4py model");
  EXPECT_EQ(listed.status, 2);
  EXPECT_EQ(listed.out, "shift.default\n");
  EXPECT_THAT(listed.err, ::testing::ContainsRegex("blend cannot be read: [^ ]*shared.py:9:"));
  EXPECT_THAT(expect(2, "translate --gt4py model '*'"), ::testing::StartsWith("stencil shift"));
  EXPECT_THAT(expect(2, "explain --gt4py model '*' --grid R2B0 --show source"), ::testing::StartsWith("==== shift"));
  EXPECT_THAT(refusal("run --gt4py model blend" + quick), HasSubstr("shared.py:9:"));
  fine("run --gt4py model shift" + quick);

  write("night.json", R"({"entries": [{"select": "blend", "grid": "R2B0"}, {"select": "shift", "grid": "R2B0"}]})");
  EXPECT_THAT(expect(3, "nightly night.json --gt4py model --processes 1 --rounds 3"), HasSubstr("night-gt4py"));
  EXPECT_THAT(timed_stencils(), ElementsAre("shift"));
}

TEST_F(CliGt4pyInFull, ADescriptionThatNoLongerFitsCostsOnlyItsProgram) {
  write("model/weather/blend.py", replaced(read("model/weather/blend.py"), "doubled: bool", "doubled: float"));
  EXPECT_THAT(expect(3, "run --gt4py model" + quick), AllOf(HasSubstr("weather.calls:"), HasSubstr("doubled")));
  EXPECT_THAT(timed_stencils(), ElementsAre("calculate_nabla4"));
}

TEST_F(CliGt4pyInFull, ShardsJoinAndTwoProgramsMayShareAName) {
  write_program("shift", "a - 3.0", "other");
  EXPECT_EQ(fine("list --gt4py model shift"), "other:shift.default\nshift:shift.default\n");
  for (const char* shard : {"1", "2"})
    fine(fmt::format("run --gt4py model shift --shard {0}/2 --db {0}.db{1}", shard, quick));
  fine("merge 1.db 2.db");
  EXPECT_THAT(times(),
              ElementsAre(::testing::Key(HasSubstr("/module=other")), ::testing::Key(HasSubstr("/module=shift"))));
}

TEST_F(CliGt4pyInFull, AnEmittedBundleFindsItsProgramAgain) {
  EXPECT_THAT(fine("explain --gt4py model calculate_nabla4"), HasSubstr("/language=gt4py"));
  fine("explain --gt4py model calculate_nabla4 --grid R2B1 --levels 64 --cache warm --emit edited");
  fine("run --bundle edited" + quick);
  EXPECT_THAT(times(), ElementsAre(::testing::Key(ContainsRegex("/edited/.*/language=gt4py")),
                                   ::testing::Key(HasSubstr("/generated/"))));
  EXPECT_THAT(fine("profile --gt4py model blend.plain --iterations 2" + small_matrix), HasSubstr("2 calls"));
  EXPECT_THAT(refusal("profile --gt4py model calculate_nabla4 --reference"), HasSubstr("has no reference"));
}

TEST_F(CliGt4py, ACaseFileFindsItsProgramByModule) {
  if (!netcdf_available()) GTEST_SKIP() << "built without libnetcdf";
  write_program("shift", "a - 3.0", "other");
  const auto write_case = [&](const std::string& name, const std::string& module, double expected) {
    NetcdfWriter file(path(name));
    file.set_text_attribute("module", module);
    file.set_text_attribute("program", "shift");
    file.set_text_attribute("variant", "only a label");
    file.add_dimension("cell", 2);
    file.add_dimension("half_level", 4);
    for (const auto& [variable, value] : {std::pair{"a", 10.0}, {"b", 0.0}, {"expected_b", expected}}) {
      file.add_variable(variable, NetcdfType::float64, {"cell", "half_level"});
      file.write(variable, std::vector<double>(8, value));
    }
    file.add_variable("doubled", NetcdfType::byte);
    file.write("doubled", std::vector<double>{0});
    file.close();
  };
  write_case("plus.nc", "weather.shift", 13);
  write_case("minus.nc", "weather.other", 7);
  write_case("wrong.nc", "weather.other", 13);
  write_case("gone.nc", "weather.gone", 13);
  EXPECT_THAT(fine("validate --gt4py model --fusion on --case plus.nc minus.nc"), HasSubstr("2 cases passed."));
  EXPECT_THAT(fine("validate model/weather/other.py --fusion on --case minus.nc"), HasSubstr("1 case passed."));
  EXPECT_THAT(expect(3, "validate --gt4py model --fusion on --case gone.nc wrong.nc plus.nc"),
              HasSubstr("1 case passed, 2 failed."));
  EXPECT_THAT(refusal("validate --gt4py model blend --case plus.nc"), HasSubstr("none of the case files is for blend"));
  EXPECT_THAT(refusal("validate --case plus.nc"), HasSubstr("say where it is with --gt4py DIR"));
}

TEST_F(CliGt4pyInFull, BisectsTheCheckoutsOwnRepository) {
  if (!find_program("git")) GTEST_SKIP() << "git is not installed";
  commit("fast");
  write("model/notes", "");
  commit("notes");
  write_shared_operator("2.0 * (a");
  commit("typo");
  write_shared_operator("2.0 * a");
  commit("repair");
  std::string roots = "a * a + 1.0";
  for (int i = 0; i < 60; ++i) roots = fmt::format("sqrt({})", roots);
  write_shared_operator(roots);
  commit("slow");
  write_shared_operator("work in progress");
  EXPECT_THAT(fine("bisect fast slow --gt4py model blend.plain shift" + decisive),
              AllOf(ContainsRegex("skip +[0-9a-f]+ typo: weather/shared.py:9:"),
                    ContainsRegex("The first bad commit is\n  [0-9a-f]+ slow\n$")));
}

}  // namespace
}  // namespace stencilbench
