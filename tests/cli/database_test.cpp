#include "cli/cli_fixture.hpp"

namespace stencilbench {
namespace {

class CliDatabase : public Cli {
 protected:
  /// Google Benchmark's JSON from day `day`, with five repetitions of each case. Returns the file's name.
  std::string results_of_day(int day, const std::map<std::string, double>& milliseconds) const {
    json document = {
        {"context",
         {{"date", fmt::format("2026-01-{:02}T00:00:00Z", day)}, {"commit", fmt::format("c0ffee{:02}", day)}}}};
    for (const auto& [name, time] : milliseconds) {
      for (int i = 0; i < 5; ++i) {
        document["benchmarks"].push_back({{"name", name},
                                          {"run_type", "iteration"},
                                          {"iterations", 1},
                                          {"real_time", time * (1 + 0.001 * (i + day % 3))},
                                          {"time_unit", "ms"}});
      }
    }
    std::string file = fmt::format("day{:02}.json", day);
    write(file, document.dump());
    return file;
  }

  std::size_t stored_runs(const std::string& options = "") const {
    return split(trim(fine("runs " + options)), '\n').size() - 1;
  }
};

TEST_F(CliDatabase, AForeignOrNewerFileIsLeftUntouched) {
  const std::string results = results_of_day(1, {{"vn", 1}});
  fine("import --db ours.db " + results);
  const auto with_byte = [&](std::size_t offset) { return read("ours.db").replace(offset, 1, "\x7f"); };
  for (const auto& [content, reason] : std::map<std::string, std::string>{{"my notes\n", "not an SQLite file"},
                                                                          {with_byte(68), "another program's"},
                                                                          {with_byte(63), "newer version"}}) {
    write("odd.db", content);
    for (const std::string& command :
         std::vector<std::string>{"run mine.stencil" + quick, "import " + results, "merge ours.db", "baseline save x",
                                  "baseline remove x", "alias add a b", "compare 1 1", "history", "export", "runs"})
      EXPECT_THAT(refusal(command + " --db odd.db"), AllOf(HasSubstr("odd.db: "), HasSubstr(reason))) << command;
    for (const std::string command : {"merge ours.db odd.db", "baseline import odd.db"})
      EXPECT_THAT(refusal(command), HasSubstr(reason));
    EXPECT_EQ(read("odd.db"), content);
    EXPECT_FALSE(has("results"));
  }
}

TEST_F(CliDatabase, BaselinesAreNamedMovedAndRemoved) {
  fine("import " + results_of_day(1, {{"vn", 1}}) + " " + results_of_day(2, {{"vn", 1}}));
  EXPECT_THAT(refusal("baseline import results/stencilbench.db --db new.db"), HasSubstr("use `merge`"));
  EXPECT_FALSE(has("new.db"));
  EXPECT_EQ(fine("baseline save main"), "Saved run 2 as the baseline 'main'.\n");
  EXPECT_THAT(refusal("baseline save main --run 1"), HasSubstr("--replace"));
  fine("baseline save main --run 1 --replace");
  EXPECT_THAT(fine("baseline list"), ContainsRegex("\nmain +1 +2026-01-01"));
  EXPECT_THAT(refusal("compare mian"), HasSubstr("Did you mean 'main'?"));
  EXPECT_THAT(refusal("run --baseline 7"), HasSubstr("there is no run 7"));
  for (const std::string name : {"list", "\"x'); DROP TABLE runs; --\""}) {
    fine("baseline save " + name);
    EXPECT_THAT(fine("baseline remove " + name), HasSubstr("Removed"));
  }

  fine("baseline export main baselines/main.db");
  EXPECT_THAT(refusal("baseline export main mine.stencil"), HasSubstr("exists"));
  EXPECT_THAT(fine("baseline --db new.db import baselines/main.db --name theirs"), HasSubstr("'theirs' as run 1"));
  EXPECT_EQ(json::parse(fine("export theirs --db new.db")), json::parse(fine("export main")));

  fine("baseline remove main");
  EXPECT_EQ(fine("baseline list"), "There are no baselines.\n");
  EXPECT_EQ(stored_runs(), 2);
}

TEST_F(CliDatabase, ImportingOrMergingTwiceAddsNothing) {
  write("times.csv", "name,time\nvn,1.5\n");
  const std::string results = results_of_day(1, {{"vn", 1}});
  EXPECT_THAT(refusal("import " + results + " times.csv"), HasSubstr("--unit"));
  EXPECT_FALSE(has("results"));
  EXPECT_THAT(fine("import times.csv --unit ms"), HasSubstr("imported 1 case"));
  EXPECT_THAT(fine("import times.csv --unit ms"), HasSubstr("already stored as run 1"));
  EXPECT_DOUBLE_EQ(json::parse(fine("export")).at("benchmarks").at(0).at("real_time"), 1.5e6);

  fine("import --db node.db " + results);
  fine("baseline save node --db node.db");
  fine("alias add old vn --db node.db");
  EXPECT_THAT(fine("merge node.db"), HasSubstr("1 added, 0 completed, 0 already here; baselines added: 1"));
  EXPECT_THAT(fine("merge node.db"), HasSubstr("0 added, 0 completed, 1 already here; baselines added: 0"));
  EXPECT_EQ(stored_runs(), 2);
  EXPECT_EQ(fine("alias list"), "old -> vn\n");
  EXPECT_EQ(fine("alias remove old"), "There are no aliases.\n");
}

TEST_F(CliDatabase, ImportsRealFilesOnce) {
  SKIP_WITHOUT_TEST_DATA();
  const std::string samples = "'" + (test_data() / "results-samples").string() + "'/";
  const std::string command = "import --unit ms " + samples + "pytest-*.json " + samples + "gbench-[cgmpr]* " +
                              samples + "icon-openacc-bmf.json";
  EXPECT_THAT(fine(command), Not(HasSubstr("already")));
  EXPECT_THAT(fine(command), Not(HasSubstr("imported")));
  EXPECT_EQ(stored_runs(), 9);
  EXPECT_NEAR(compared("9 9", "vertically_implicit_solver_at_predictor_step").at("base_seconds"), 7.0504e-4, 1e-12);
  EXPECT_THAT(refusal("import " + samples + "gbench-stddev-only-error.json"), HasSubstr("no usable"));
}

TEST_F(CliDatabase, ComparesInThreeFormats) {
  fine("import " + results_of_day(1, {{"vn", 1}, {"gone", 1}}) + " " + results_of_day(2, {{"vn", 3}, {"a|b", 1}}) +
       " " + results_of_day(4, {{"vn", 3}, {"gone", 1}}));
  EXPECT_THAT(expect(3, "compare 1 2"), AllOf(ContainsRegex("missing +gone"), ContainsRegex("new +a\\|b")));
  EXPECT_THAT(expect(3, "compare 1 2 --format markdown"), HasSubstr("a\\|b"));
  const json report = json::parse(expect(1, "compare 1 --format json"));
  for (const json& entry : report.at("cases")) {
    for (const char* key : {"name", "verdict", "ratio", "ci_low", "ci_high", "method"})
      EXPECT_TRUE(entry.contains(key));
  }
  EXPECT_EQ(verdict("1", "vn"), "regressed stored");
  EXPECT_NEAR(compared("1", "vn").at("ratio"), 3, 1e-9);
  EXPECT_THAT(fine("compare 3 1"), HasSubstr("1 inconclusive, 1 improved"));
  expect(1, "compare 3 1 --strict");
  EXPECT_EQ(verdict("3 1 --drift 0%", "gone"), "unchanged stored");
}

TEST_F(CliDatabase, HistoryNamesTheCommitsAroundAStep) {
  for (int day = 1; day <= 16; ++day) results_of_day(day, {{"vn.lam", day <= 8 ? 1 : 1.3}, {"w", 1}});
  fine("import day*.json");
  EXPECT_THAT(fine("history"), ContainsRegex("vn.lam +step +\\+30.0% +unknown +c0ffee08..c0ffee09"));
  EXPECT_THAT(fine("history w"), AllOf(HasSubstr("No change found."), Not(HasSubstr("vn.lam"))));
  EXPECT_THAT(fine("history vn --threshold 50%"), HasSubstr("No change found."));
  EXPECT_THAT(json::parse(fine("history 'v*' --format json")).dump(), HasSubstr("c0ffee09"));
  EXPECT_THAT(refusal("history theta"), HasSubstr("matches no case"));
}

}  // namespace
}  // namespace stencilbench
