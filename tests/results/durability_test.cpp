#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>

#include "results/case_facts.hpp"
#include "results/shard.hpp"
#include "results/store_fixture.hpp"
#include "results/summary.hpp"
#include "support/hash.hpp"

namespace stencilbench {
namespace {

namespace fs = std::filesystem;

/// Starts a child that exits with 0 if `body` returns true.
pid_t start_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(body() ? 0 : 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    _exit(2);
  }
}

/// As waitpid gives it: 0 for success.
int child_status(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// Takes many pages to store.
CaseResult large_case(std::size_t number, int rounds = 2000) {
  CaseResult result = sample_case("s" + std::to_string(number), "generated", 1);
  for (int round = 0; round < rounds; ++round) result.samples.push_back({2, round, 0.5 + round});
  return result;
}

/// What the fixtures of schemas 1 and 2 hold, once it is upgraded.
Run sample_run_of_first_version() {
  Run run = sample_run();
  run.info.harness_version = "0.1.0";
  run.info.settings[run_setting::timing_method] = "without write-backs";
  return stored_as(run, 1);
}

class Durability : public ::testing::Test {
 protected:
  Durability() { Store::open_for_writing(file).add_run(sample_run()); }

  /// The second run must hold at least so many large cases, all of them whole.
  void expect_whole_cases(const fs::path& path, std::size_t least) const {
    const Store store = Store::open_for_reading(path);
    EXPECT_EQ(store.load_run(1), stored_as(sample_run(), 1));
    const StoredRun run = store.load_run(2);
    EXPECT_GE(run.cases.size(), least);
    for (std::size_t i = 0; i < run.cases.size(); ++i) EXPECT_TRUE(run.cases[i] == large_case(i)) << i;
  }

  void expect_refused_untouched(const std::string& cause) const {
    const std::string before = bytes_of(file);
    EXPECT_THAT(user_error_of([&] { Store::open_for_reading(file); }), AllOf(HasSubstr(file), HasSubstr(cause)));
    EXPECT_THAT(user_error_of([&] { Store::open_for_writing(file); }), AllOf(HasSubstr(file), HasSubstr(cause)));
    EXPECT_TRUE(bytes_of(file) == before);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  }

  ScratchFolder folder;
  fs::path file = folder / "results.db";
};

TEST_F(Durability, FinishedCasesSurviveKillsAtRandomMoments) {
  for (std::uint64_t trial = 0; trial < 10; ++trial) {
    const fs::path copy = folder / std::to_string(trial);
    fs::copy_file(file, copy);
    std::array<int, 2> saved{};
    ASSERT_EQ(pipe(saved.data()), 0);
    const pid_t child = start_child([&] {
      Store store = Store::open_for_writing(copy);
      const std::int64_t id = store.begin_run({}, {});
      for (std::size_t i = 0; i < 1000; ++i) {
        store.save_cases(id, {large_case(i)});
        if (write(saved[1], "x", 1) != 1) break;
      }
      return false;
    });
    close(saved[1]);
    std::array<char, 1000> marks{};
    EXPECT_EQ(read(saved[0], marks.data(), 1), 1);
    usleep(mix_bits(trial) % 20'000);
    kill(child, SIGKILL);
    child_status(child);
    expect_whole_cases(copy, 1 + static_cast<std::size_t>(read(saved[0], marks.data(), marks.size())));
    close(saved[0]);
  }
}

TEST_F(Durability, AReaderRollsBackAHalfWrittenFile) {
  const auto size = fs::file_size(file);
  child_status(start_child([&] {
    // A change that outgrows the cache reaches the file before its commit.
    sqlite3* connection = nullptr;
    sqlite3_open(file.c_str(), &connection);
    sqlite3_exec(
        connection,
        "PRAGMA cache_size = 1; BEGIN; DELETE FROM samples; INSERT INTO bundles VALUES ('x', zeroblob(999999))",
        nullptr, nullptr, nullptr);
    return raise(SIGKILL) == 0;
  }));
  ASSERT_GT(fs::file_size(file), size);
  EXPECT_EQ(Store::open_for_reading(file).load_run(1), stored_as(sample_run(), 1));
}

TEST_F(Durability, FinishedCasesSurviveAFullDiskAndTheErrorSaysSo) {
  const pid_t child = start_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit = {300'001, 300'001};
    setrlimit(RLIMIT_FSIZE, &limit);
    Store store = Store::open_for_writing(file);
    const std::int64_t id = store.begin_run({}, {});
    const std::string error = user_error_of([&] {
      for (std::size_t i = 0; i < 100; ++i) store.save_cases(id, {large_case(i)});
    });
    return error.find("stored so far are safe") != std::string::npos;
  });
  EXPECT_EQ(child_status(child), 0);
  expect_whole_cases(file, 2);
}

TEST_F(Durability, ConcurrentWritersCreateOneDatabaseAndTakeTurns) {
  const fs::path shared = folder / "shared/results.db";
  std::array<pid_t, 4> children{};
  for (pid_t& child : children) {
    child = start_child([&] {
      Store store = Store::open_for_writing(shared);
      const std::int64_t id = store.begin_run({}, {});
      for (std::size_t i = 0; i < 5; ++i) store.save_cases(id, {large_case(i, 10)});
      return true;
    });
  }
  for (const pid_t child : children) EXPECT_EQ(child_status(child), 0);
  const std::vector<RunListing> runs = Store::open_for_reading(shared).list_runs();
  EXPECT_EQ(runs.size(), children.size());
  for (const RunListing& run : runs) EXPECT_EQ(run.timed, 5);
}

TEST_F(Durability, AReadOnlyDatabaseReadsButRefusesWrites) {
  fs::permissions(file, fs::perms(0444));
  fs::permissions(folder.path(), fs::perms(0555));
  const pid_t child = start_child([&] {
    // Permissions do not bind root.
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && setuid(nobody) != 0) return false;
    const std::string error = user_error_of([&] { Store::open_for_writing(file).save_baseline("main", 1); });
    return Store::open_for_reading(file).load_run(1) == stored_as(sample_run(), 1) &&
           error.find("read-only") != std::string::npos;
  });
  EXPECT_EQ(child_status(child), 0);
  fs::permissions(folder.path(), fs::perms::owner_all);
}

TEST_F(Durability, ReadingCreatesNothing) {
  EXPECT_THAT(user_error_of([&] { Store::open_for_reading(folder / "a/b.db"); }), HasSubstr("no such database"));
  EXPECT_FALSE(fs::exists(folder / "a"));
  EXPECT_THAT(user_error_of([&] { Store::open_for_writing(folder.path()); }), HasSubstr("folder"));
}

TEST_F(Durability, RefusesText) {
  write_file(file, "x");
  expect_refused_untouched("not an SQLite file");
}

TEST_F(Durability, RefusesAnotherProgramsDatabase) {
  fs::remove(file);
  run_sql(file, "PRAGMA journal_mode = WAL; CREATE TABLE runs (x)");
  expect_refused_untouched("another program's");
}

TEST_F(Durability, RefusesANewerVersion) {
  run_sql(file, "PRAGMA user_version = 99");
  expect_refused_untouched("newer version of stencilbench (schema 99");
}

TEST_F(Durability, RefusesATruncatedFile) {
  const auto size = fs::file_size(file);
  for (const std::uintmax_t kept : {size - 1, size - 4096, size / 2, std::uintmax_t{200}, std::uintmax_t{50}}) {
    fs::resize_file(file, kept);
    expect_refused_untouched("damaged or cut short");
  }
}

TEST_F(Durability, ReportsDamagedContent) {
  run_sql(file, "UPDATE samples SET seconds = 'soon'");
  EXPECT_THAT(user_error_of([&] { Store::open_for_reading(file).load_run(1); }), HasSubstr("damaged"));
  std::string bytes = bytes_of(file);
  std::fill(bytes.begin() + 8192, bytes.end(), 'x');
  write_file(file, bytes);
  Store target = Store::open_for_writing(folder / "target.db");
  EXPECT_THAT(user_error_of([&] { target.merge(file); }), AllOf(HasSubstr(file), HasSubstr("damaged")));
  EXPECT_TRUE(target.list_runs().empty());
}

TEST_F(Durability, ReadsSchemaVersion1) {
  fs::remove(file);
  run_sql(file, bytes_of(STENCILBENCH_SOURCE_DIR "/tests/results/fixtures/schema-1.sql"));
  const std::string before = bytes_of(file);
  const Store store = Store::open_for_reading(file);
  EXPECT_EQ(store.load_run(store.resolve("main")), sample_run_of_first_version());
  EXPECT_EQ(store.bundle_text("vn-generated"), "source");
  EXPECT_EQ(store.aliases().current_name("old.lam"), "vn.lam");
  EXPECT_TRUE(store.acceptances().empty());
  EXPECT_TRUE(bytes_of(file) == before);
  EXPECT_TRUE(Store::open_existing(file).acceptances().empty());
  EXPECT_FALSE(bytes_of(file) == before);
}

TEST_F(Durability, LeavesAFileAloneThatOnlyHasTheJournalsName) {
  write_file(folder / "results.db-journal", "Monday: slow");
  EXPECT_THAT(user_error_of([&] { Store::open_for_reading(file); }), HasSubstr("results.db-journal: has the name"));
  EXPECT_EQ(bytes_of(folder / "results.db-journal"), "Monday: slow");
}

TEST_F(Durability, SaysSoIfTheFileIsRemovedWhileOpen) {
  Store store = Store::open_for_writing(file);
  fs::remove(file);
  EXPECT_THAT(user_error_of([&] { store.save_baseline("main", 1); }), HasSubstr("removed or replaced"));
}

TEST_F(Durability, ReadsSchemaVersion2) {
  fs::remove(file);
  run_sql(file, bytes_of(STENCILBENCH_SOURCE_DIR "/tests/results/fixtures/schema-2.sql"));
  const Store store = Store::open_for_reading(file);
  EXPECT_EQ(store.load_run(store.resolve("main")), sample_run_of_first_version());
  EXPECT_EQ(store.acceptances().at(0).reason, "a reason");
}

TEST_F(Durability, ReadsSchemaVersion3) {
  fs::remove(file);
  run_sql(file, bytes_of(STENCILBENCH_SOURCE_DIR "/tests/results/fixtures/schema-3.sql"));
  EXPECT_EQ(Store::open_for_reading(file).load_run(1), stored_as(sample_run(), 1));
}

TEST_F(Durability, AnUpgradeKeepsWhatOnlyTheCommandLineSaid) {
  for (const char* command : {"run a --ablate", "import a --ablate.csv", "import a.csv b.csv --pool"}) {
    StoredRun old = sample_run(command);
    old.info.command_line = command;
    Store::open_existing(file).add_run(old);
  }
  run_sql(file, "PRAGMA user_version = 2");

  const Store store = Store::open_for_reading(file);
  const auto stated = [&](int id) {
    const RunInfo info = store.load_run(id).info;
    return setting_of(info, run_setting::ablation) + "|" + setting_of(info, run_setting::imported_file);
  };
  EXPECT_EQ(stated(1), "|");
  EXPECT_EQ(stated(2), "true|");
  EXPECT_EQ(stated(3), "|a --ablate.csv");
  EXPECT_EQ(stated(4), "|a.csv b.csv");
}

TEST_F(Durability, AnUpgradeStatesWhatOlderVersionsLeftUnsaid) {
  StoredRun old = sample_run("old");
  old.info.harness_version = "0.1.0";
  old.cases[1].config->backend = "cuda";
  const auto add_sum = [&](const char* name, const DetailKey& other) {
    old.cases.push_back({.name = name, .details = {{fact::sum_of, "a + b"}, {other, "x"}}});
  };
  add_sum("once", fact::stands_for);
  add_sum("weighed", DetailKey("weights"));
  for (const char* message : {"compiled only", "emulated"})
    old.cases.push_back({.name = message, .status = CaseStatus::untimed, .message = message, .bundle_digest = "b"});
  Store::open_existing(file).add_run(old);
  run_sql(file, "PRAGMA user_version = 2");

  const Store store = Store::open_for_reading(file);
  EXPECT_EQ(store.load_run(1), stored_as(sample_run(), 1));
  const std::vector<CaseResult> cases = store.load_run(2).cases;
  EXPECT_EQ(case_detail(cases.at(1), fact::openacc_compiler), "g++ 12");
  EXPECT_THAT(case_detail(cases.at(3), fact::method("kinds of sum")), HasSubstr("each part once"));
  EXPECT_EQ(case_detail(cases.at(4), fact::method("kinds of sum")), "weighed by calls");
  EXPECT_FALSE(has_validated_code(cases.at(5)));
  EXPECT_TRUE(has_validated_code(cases.at(6)));
  const std::vector<SeriesPoint> points = store.series().at(0).points;
  EXPECT_EQ(points.at(0).method, "");
  EXPECT_EQ(points.at(1).method, "without write-backs");
}

}  // namespace
}  // namespace stencilbench
