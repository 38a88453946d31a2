#include <cmath>

#include "results/store_fixture.hpp"

namespace stencilbench {
namespace {

class StoreTest : public ::testing::Test {
 protected:
  ScratchFolder folder;
  std::filesystem::path file = folder / "new/results.db";
  Store store = Store::open_for_writing(file);
  Store other = Store::open_for_writing(folder / "other.db");
};

TEST_F(StoreTest, KeepsEveryFieldAndAddsARunOnce) {
  EXPECT_TRUE(store.add_run(sample_run(), {{"vn-generated", "source"}}).is_new);
  const AddedRun again = store.add_run(sample_run());
  EXPECT_FALSE(again.is_new);
  const Store reader = Store::open_for_reading(file);
  EXPECT_EQ(reader.load_run(again.id), stored_as(sample_run(), 1));
  EXPECT_EQ(reader.bundle_text("vn-generated"), "source");
  EXPECT_EQ(reader.bundle_text("other"), std::nullopt);
  const std::vector<RunListing> runs = reader.list_runs();
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(std::tuple(runs[0].cases, runs[0].timed, runs[0].failed), std::tuple(3, 2, 1));
}

TEST_F(StoreTest, KeepsAwkwardTextAndNumbers) {
  StoredRun run = sample_run();
  run.cases[0].name = "'); DROP TABLE runs; --";
  run.cases[0].details = {{DetailKey(""), std::string("a\0\xFF", 3)}, {DetailKey("number"), "007"}};
  run.cases[1].metrics = {{"unknown", std::nan("")}};
  const StoredRun loaded = store.load_run(store.add_run(run).id);
  EXPECT_EQ(loaded.cases[0], run.cases[0]);
  EXPECT_TRUE(std::isnan(loaded.cases[1].metrics.at("unknown")));
}

TEST_F(StoreTest, RecordsARunCaseByCaseInThePlannedOrder) {
  const StoredRun run = sample_run();
  const std::int64_t id = store.begin_run(run.info, run.cases);
  store.save_cases(id, {run.cases[1]});
  const StoredRun partial = store.load_run(id);
  EXPECT_FALSE(partial.info.finished);
  EXPECT_EQ(partial.cases[0].status, CaseStatus::pending);
  EXPECT_EQ(partial.cases[1], run.cases[1]);
  store.save_cases(id, {run.cases[2], run.cases[0]});
  for (const BandwidthSample& sample : run.bandwidth) store.add_bandwidth(id, {sample});
  store.finish_run(id);
  EXPECT_EQ(store.load_run(id), stored_as(run, id));
}

TEST_F(StoreTest, SavesAllCasesOfACallOrNone) {
  const std::int64_t id = store.begin_run({}, {});
  EXPECT_THROW(store.save_cases(id, {sample_case("a", "generated", 1), sample_case("b", "generated", 0)}),
               InternalError);
  EXPECT_TRUE(store.load_run(id).cases.empty());
}

TEST_F(StoreTest, ResolvesNamesIdsAndLatest) {
  EXPECT_THAT(user_error_of([&] { store.resolve("latest"); }), HasSubstr("no latest run"));
  store.save_baseline("nightly", store.add_run(sample_run("a")).id);
  store.add_run(sample_run("b"));
  EXPECT_EQ(store.resolve("nightly"), 1);
  EXPECT_EQ(store.resolve("1"), 1);
  EXPECT_EQ(store.resolve("latest"), 2);
  EXPECT_THAT(user_error_of([&] { store.resolve("3"); }), HasSubstr("no run 3; the last is 2"));
  EXPECT_THAT(user_error_of([&] { store.resolve("nighty"); }), HasSubstr("Did you mean 'nightly'?"));
}

TEST_F(StoreTest, BaselinesAreReplacedOnlyOnRequest) {
  const std::string name = "O'Neil \"v2\" /\u00E4; --";
  store.save_baseline(name, store.add_run(sample_run("a")).id);
  store.add_run(sample_run("b"));
  EXPECT_THAT(user_error_of([&] { store.save_baseline(name, 2); }), HasSubstr("already stands for run 1"));
  store.save_baseline(name, 2, true);
  ASSERT_EQ(store.list_baselines().size(), 1);
  EXPECT_EQ(store.list_baselines()[0].name, name);
  EXPECT_EQ(store.list_baselines()[0].run.info.uuid, "b");
  store.remove_baseline(name);
  EXPECT_THAT(user_error_of([&] { store.remove_baseline(name); }), HasSubstr("no baseline"));
  EXPECT_EQ(store.list_runs().size(), 2);
  for (const char* bad : {"", " ", "12", "latest", "a\nb", "\x1B[0m"})
    EXPECT_THROW(store.save_baseline(bad, 1), UserError);
}

TEST_F(StoreTest, ABaselineTravelsAsAFileWithItsBundlesOnly) {
  other.add_run(sample_run("unrelated"), {{"unrelated", "x"}});
  other.save_baseline("main", other.add_run(sample_run(), {{"vn-generated", "source"}}).id);
  other.export_baseline("main", folder / "main.db");
  other.export_baseline("main", folder / "main.db");
  EXPECT_EQ(Store::open_for_reading(folder / "main.db").bundle_text("unrelated"), std::nullopt);

  store.add_run(sample_run("own"));
  EXPECT_EQ(store.import_baseline(folder / "main.db").name, "main");
  EXPECT_EQ(store.import_baseline(folder / "main.db", "theirs").run.info.id, 2);
  EXPECT_EQ(store.load_run(store.resolve("theirs")), stored_as(sample_run(), 2, true));
  EXPECT_EQ(store.bundle_text("vn-generated"), "source");
  EXPECT_EQ(store.latest_run(), 1);
}

TEST_F(StoreTest, BaselineFilesOverwriteNothingElse) {
  store.save_baseline("main", store.add_run(sample_run("own")).id);
  other.save_baseline("main", other.add_run(sample_run()).id);
  write_file(folder / "notes.txt", "mine");
  // Databases that began as an export, or with one.
  for (const char* name : {"named.db", "aliased.db"}) other.export_baseline("main", folder / name);
  Store::open_for_writing(folder / "imported.db").import_baseline(folder / "named.db");
  Store::open_existing(folder / "named.db").save_baseline("second", 1);
  Store::open_existing(folder / "aliased.db").add_alias("a", "b");
  for (const auto& target :
       {file, other.path(), folder / "notes.txt", folder / "imported.db", folder / "named.db", folder / "aliased.db"}) {
    const std::string before = bytes_of(target);
    EXPECT_THAT(user_error_of([&] { store.export_baseline("main", target); }), HasSubstr("not an earlier export"));
    EXPECT_EQ(bytes_of(target), before);
  }
  EXPECT_THAT(user_error_of([&] { store.import_baseline(other.path()); }), HasSubstr("already stands for run 1"));
  EXPECT_EQ(store.list_runs().size(), 1);
}

TEST_F(StoreTest, MergingIsIdempotentAndReportsConflicts) {
  store.save_baseline("main", store.add_run(sample_run("own")).id);
  store.add_alias("a", "b");
  const std::int64_t theirs = other.add_run(sample_run(), {{"vn-generated", "source"}}).id;
  other.save_baseline("main", theirs);
  other.save_baseline("extra", theirs);
  other.add_alias("b", "a");
  other.add_alias("x", "y");

  const MergeReport first = store.merge(other.path());
  EXPECT_EQ(std::tuple(first.runs_added, first.bundles_added, first.baselines_added, first.aliases_added),
            std::tuple(1, 1, 1, 1));
  EXPECT_THAT(first.conflicts, ElementsAre(HasSubstr("'main' still stands for run 1"), HasSubstr("cycle")));
  EXPECT_EQ(store.resolve("main"), 1);
  EXPECT_EQ(store.load_run(store.resolve("extra")), stored_as(sample_run(), 2, true));

  const std::string before = bytes_of(file);
  EXPECT_EQ(store.merge(other.path()).runs_already_present, 1);
  EXPECT_EQ(store.merge(file).runs_already_present, 2);
  EXPECT_EQ(bytes_of(file), before);
}

TEST_F(StoreTest, ALaterMergeCompletesAnUnfinishedCopy) {
  const StoredRun run = sample_run();
  const std::int64_t id = other.begin_run(run.info, run.cases);
  other.save_cases(id, {run.cases[0]});
  other.add_bandwidth(id, {run.bandwidth[0]});
  store.merge(other.path());
  EXPECT_EQ(store.merge(other.path()).runs_updated, 0);
  other.save_cases(id, {run.cases[1], run.cases[2]}, {{"vn-reference", "loops"}});
  other.add_bandwidth(id, {run.bandwidth[1]});
  other.finish_run(id);
  EXPECT_EQ(store.merge(other.path()).runs_updated, 1);
  EXPECT_EQ(store.load_run(1), stored_as(run, 1, true));
  EXPECT_EQ(store.bundle_text("vn-reference"), "loops");
}

TEST_F(StoreTest, AMergedBundleNeverStandsInForOurOwn) {
  other.add_run(sample_run(), {{"vn-generated", "theirs"}, {"vn-reference", "theirs"}});
  store.add_run(sample_run("before"), {{"vn-generated", "ours"}});
  store.merge(other.path());
  store.add_run(sample_run("after"), {{"vn-reference", "ours"}});
  EXPECT_EQ(store.bundle_text("vn-generated"), "ours");
  EXPECT_EQ(store.bundle_text("vn-reference"), "ours");
}

TEST_F(StoreTest, SeriesFollowTimeAndAliasesAndKeepMachinesApart) {
  store.add_run(sample_run());
  StoredRun earlier = sample_run("earlier");
  earlier.info.started_at = "2025-01-01T00:00:00Z";
  earlier.cases = {sample_case("old", "generated", 4)};
  earlier.bandwidth.clear();
  store.add_run(earlier);
  StoredRun elsewhere = sample_run("elsewhere");
  elsewhere.info.machine.fingerprint = "other";
  store.add_run(elsewhere);
  store.add_alias("old", "vn");

  const std::string name = "vn.lam/generated/cpu/R2B4/L80/fusion=on";
  const std::vector<Series> series = store.series([&](const std::string& offered) { return offered == name; });
  ASSERT_EQ(series.size(), 2);
  const Series expected = {
      name,
      {"f00d", "Zen 5, 2 cores"},
      2,
      CacheState::cold,
      {{2, "2025-01-01T00:00:00Z", "abc123", true, "g++ 12", "runtime", "old-generated", 4, {}, {}},
       {1, "2026-01-31T23:59:59Z", "abc123", true, "g++ 12", "runtime", "vn-generated", 0.25, 0.5, 4e10}}};
  EXPECT_EQ(series[0], expected);
  EXPECT_EQ(store.series().size(), 4);
  store.remove_alias("old");
  EXPECT_EQ(store.series().size(), 5);
  EXPECT_THAT(user_error_of([&] { store.remove_alias("old"); }), HasSubstr("no alias from 'old'"));
}

}  // namespace
}  // namespace stencilbench
