#include "cli/jobs_fixture.hpp"
#include "support/file_lock.hpp"
#include "support/output_folder.hpp"

namespace stencilbench {
namespace {

class CliNightly : public CliJobs {
 protected:
  CliNightly() { write_suite({{{"select", "../mine.stencil"}}}); }

  void write_suite(std::vector<json> entries) const {
    for (json& entry : entries) {
      json whole = {{"grid", "R2B1"}, {"levels", 64.0}, {"threads", 1}, {"cache", "warm"}, {"fusion", "on"}};
      whole.update(entry);
      entry = whole;
    }
    write("suites/s.json", json{{"entries", entries}}.dump());
  }

  std::string latest(const std::string& file) const { return read("results/nightly/s/latest/" + file); }

  std::string verdict_in(const std::string& file) const {
    const json first = json::parse(latest(file)).at("cases").at(0);
    return first.at("verdict").get<std::string>() + " " + first.at("method").get<std::string>();
  }

  const std::string night = "nightly suites/s.json --processes 4 --rounds 5 --budget 100 --threshold 200%";
  const std::string short_night = "nightly suites/s.json --processes 1 --rounds 3";
};

TEST_F(CliNightly, ARegressionStaysUntilItIsAcceptedWithAReason) {
  EXPECT_THAT(fine(night), HasSubstr("now the pinned baseline 'nightly-s'"));
  write("mine.stencil", slow_stencil());
  EXPECT_THAT(expect(1, night), HasSubstr("baseline accept nightly-s --run 2"));
  EXPECT_EQ(verdict_in("against-previous.json"), "regressed paired");
  expect(1, night);
  EXPECT_EQ(verdict_in("against-previous.json"), "unchanged identical");
  EXPECT_EQ(verdict_in("against-pinned.json"), "regressed paired");
  EXPECT_THAT(latest("index.html"), HasSubstr("mine.default"));

  EXPECT_THAT(refusal("baseline save nightly-s --replace"), HasSubstr("moves only with `baseline accept`"));
  EXPECT_THAT(refusal("baseline accept nightly-s --reason ' '"), HasSubstr("needs a reason"));
  EXPECT_THAT(fine("baseline accept nightly-s --reason \"it's; needed\""), HasSubstr("Regression: 1 regressed"));
  fine(night);
  fine("merge results/stencilbench.db --db copy.db");
  EXPECT_THAT(fine("baseline log --db copy.db"),
              ContainsRegex("the first night[^\n]*\n[^\n]*nightly-s +3 [^\n]*1 regressed +it's; needed\n"));
}

TEST_F(CliNightly, ThePreviousNightIsReplayedTooAndNoLaterNightIsPinnedUnasked) {
  write("mine.stencil", slow_stencil());
  fine(night);
  write("mine.stencil", fast_stencil());
  fine(night);
  write("mine.stencil", slow_stencil());
  expect(1, night);
  EXPECT_EQ(verdict_in("against-pinned.json"), "unchanged identical");
  EXPECT_EQ(verdict_in("against-previous.json"), "regressed paired");
  EXPECT_EQ(stored_runs(), 3);

  fine("run mine.stencil --set factor=3" + quick);
  EXPECT_THAT(refusal("baseline accept nightly-s --reason x"), HasSubstr("has no result for 1 case"));
  fine("baseline remove nightly-s");
  EXPECT_THAT(fine(short_night), HasSubstr("No baseline is pinned."));
}

TEST_F(CliNightly, PrunesOnlyItsOwnOldFolders) {
  for (const std::string folder : {"2001-01-01-run9", "2001-01-01-run10", "2000-01-01-run1-keep"})
    OutputFolder(path("results/nightly/s/" + folder)).write("run.json", "");
  write("results/nightly/s/2000-01-01-run2/notes.txt", "");
  write("results/nightly/s/2000-01-01-run3/run.json", "someone else's");
  OutputFolder(path("results/nightly/s/2000-01-01-run4")).write("run.json", "");
  write("results/nightly/s/2000-01-01-run4/plots/notes.txt", "");
  EXPECT_THAT(fine(short_night + " --keep 2"), HasSubstr("removed 2 old folders"));
  EXPECT_FALSE(has("results/nightly/s/2000-01-01-run4/run.json"));
  EXPECT_FALSE(has("results/nightly/s/2001-01-01-run9"));
  for (const std::string folder : {"2001-01-01-run10", "2000-01-01-run1-keep", "2000-01-01-run2",
                                   "2000-01-01-run3/run.json", "2000-01-01-run4/plots/notes.txt", "latest/run.json"})
    EXPECT_TRUE(has("results/nightly/s/" + folder)) << folder;
}

TEST_F(CliNightly, HoldsALockResumesAndSurvivesACrash) {
  write("first.stencil", fast_stencil("first"));
  emit_fuse();
  emit_bundle("crash", "raise(SIGSEGV);");
  write_suite({{{"select", "../first.stencil"}}, {{"select", "../mine.stencil"}, {"bundle", {"../fuse", "../crash"}}}});
  {
    const FileLock other(path("results/stencilbench.db.lock"), "");
    EXPECT_THAT(refusal(short_night), ContainsRegex("another nightly job .*process [0-9]+ on"));
  }
  write("armed", "");
  expect(128 + SIGKILL, short_night);
  const auto before = times();
  ASSERT_EQ(before.size(), 1);
  EXPECT_THAT(expect(3, short_night), AllOf(HasSubstr("Stored as run 1"), ContainsRegex("FAILED [^\n]*bundle=crash")));
  EXPECT_THAT(times(), AllOf(::testing::SizeIs(3), ::testing::Contains(*before.begin())));
  EXPECT_TRUE(has("results/nightly/s/latest/index.html"));
}

TEST_F(CliNightly, ANightThatLostItsReportIsNotRunAgain) {
  fine(short_night);
  const std::string first = std::filesystem::read_symlink(path("results/nightly/s/latest"));
  // Whichever side of midnight the next run starts on.
  const std::string block = "for d in today tomorrow; do f=results/nightly/s/$(date -u -d $d +%F)-run2; ";
  shell(block + "touch $f; done");
  EXPECT_THAT(refusal(short_night), HasSubstr("is not a folder"));
  shell(block + "rm $f; done");
  EXPECT_THAT(fine(short_night), HasSubstr("Stored as run 2"));
  EXPECT_NE(std::filesystem::read_symlink(path("results/nightly/s/latest")), first);
  EXPECT_THAT(fine(short_night), HasSubstr("Stored as run 3"));
}

TEST_F(CliNightly, ASuitesEntriesMakeOneRunWithEachCaseOnce) {
  write_suite({{{"select", "calculate_nabla4"}},
               {{"select", "calculate_nabla4"}, {"fusion", {"on", "off"}}, {"specialize", false}},
               {{"select", "../mine.stencil"}, {"set", {{"factor", {2, 0.5}}}}, {"specialize", true}}});
  write("suites/s.json", "\xEF\xBB\xBF// a comment\r\n" + read("suites/s.json"));
  fine("run --suite suites/s.json --processes 1 --rounds 3");
  const auto found = times();
  EXPECT_THAT(found, ::testing::Each(::testing::Pair(::testing::_, ::testing::SizeIs(3))));
  EXPECT_THAT(
      found, AllOf(::testing::SizeIs(5), ::testing::Contains(::testing::Key(HasSubstr("factor=0.5/specialize=true")))));
  EXPECT_THAT(refusal("run --suite suites/s.json mine.stencil"), HasSubstr("entry 1: it has its own 'select'"));
}

TEST_F(CliNightly, ASuiteMixesCasesThatRunWithOnesThatOnlyCompile) {
  write_suite({{{"select", "../mine.stencil"}, {"fusion", {"off", "on"}}, {"compile_only", true}},
               {{"select", "../mine.stencil"}}});
  fine(short_night);
  EXPECT_THAT(times(), ElementsAre(::testing::Key(HasSubstr("fusion=on"))));
  const json untimed = json::parse(latest("run.json")).at("untimed");
  ASSERT_EQ(untimed.size(), 1);
  EXPECT_EQ(untimed[0].at("message"), "compiled only");
}

TEST_F(CliNightly, ABadSuiteIsRefusedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"{\n\"entries\": [}", "broken JSON: parse error at line 2"},
      {"[]", "a suite is an object"},
      {R"({"entrys": []})", "Did you mean 'entries'?"},
      {R"({"entries": []})", "one or more objects"},
      {R"({"entries": [{}, 3]})", "entry 2: an entry is an object"},
      {R"({"entries": [{"gird": "R2B0"}]})", "Did you mean 'grid'?"},
      {R"({"entries": [{"db": "x.db"}]})", "key 'db'"},
      {R"({"entries": [{"help": true}]})", "key 'help'"},
      {R"({"entries": [{"grid": "R2B0", "grid": "R2B1"}]})", "\"grid\" appears twice"},
      {R"({"entries": [{"grid": []}]})", "entry 1: 'grid' is empty"},
      {R"({"entries": [{"grid": null}]})", "takes a string"},
      {R"({"entries": [{"fusion": "gredy"}]})", "entry 1: unknown fusion mode"},
      {std::string(100000, '['), "nested deeper"}};
  for (const auto& [text, message] : table) {
    write("bad.json", text);
    EXPECT_THAT(refusal("run --suite bad.json"), AllOf(HasSubstr("bad.json: "), HasSubstr(message)));
  }
  EXPECT_FALSE(has("results"));
}

}  // namespace
}  // namespace stencilbench
