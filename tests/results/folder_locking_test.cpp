#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "results/store/database.hpp"
#include "results/store_fixture.hpp"
#include "support/folder_lock.hpp"
#include "testing/environment.hpp"
#include "testing/scoped_variable.hpp"

namespace stencilbench {
namespace {

class FolderLocking : public ::testing::Test {
 protected:
  FolderLocking() { Store::open_for_writing(file_).add_run(sample_run()); }

  /// The child exits with 0 unless `body` throws.
  template <class Body>
  static void in_child(Body body) {
    if (fork() != 0) return;
    _exit(user_error_of(body) == "(no error)" ? 0 : 1);
  }

  static int status_of_a_child() {
    int status = -1;
    wait(&status);
    return status;
  }

  const ScopedVariable forced_{"STENCILBENCH_LOCKS", "folder"};
  const ScratchFolder folder_;
  const std::filesystem::path file_ = folder_ / "results.db";
};

TEST_F(FolderLocking, WritersLoseNoUpdate) {
  Database(file_, false).execute_script("CREATE TABLE counter (n); INSERT INTO counter VALUES (0)");
  for (int writer = 0; writer < 4; ++writer) {
    in_child([&] {
      // Half of them are as on a node that the system's locks do not reach.
      const ScopedVariable locks("STENCILBENCH_LOCKS", writer % 2 == 0 ? "folder" : "auto");
      Database database(file_, false);
      database.configure();
      for (int i = 0; i < 10; ++i) {
        Transaction transaction(database, Transaction::writing);
        const int count = *database.value<int>("SELECT n FROM counter");
        usleep(1000);
        database.execute("UPDATE counter SET n = ?", count + 1);
        transaction.commit();
      }
    });
  }
  for (int writer = 0; writer < 4; ++writer) EXPECT_EQ(status_of_a_child(), 0);
  EXPECT_EQ(Database(file_, false).value<int>("SELECT n FROM counter"), 40);
  EXPECT_THAT(entries_of(folder_.path()), ElementsAre(file_));
}

TEST_F(FolderLocking, AKilledWritersChangesAreRolledBack) {
  const std::string before = bytes_of(file_);
  in_child([&] {
    Database database(file_, false);
    // With so small a cache the changes reach the file before the commit.
    database.execute_script(
        "PRAGMA cache_size = 1; BEGIN; DELETE FROM samples; INSERT INTO bundles VALUES ('x', zeroblob(1000000))");
    raise(SIGKILL);
  });
  ASSERT_TRUE(WIFSIGNALED(status_of_a_child()));
  ASSERT_FALSE(bytes_of(file_) == before);
  ASSERT_TRUE(exists(folder_ / "results.db-lock"));
  EXPECT_EQ(Store::open_for_reading(file_).load_run(1), stored_as(sample_run(), 1));
  EXPECT_TRUE(bytes_of(file_) == before);
  EXPECT_THAT(entries_of(folder_.path()), ElementsAre(file_));
}

TEST_F(FolderLocking, AReadOnlyFolderCanBeReadButNotWritten) {
  using std::filesystem::perms;
  permissions(file_, perms{0666});
  permissions(folder_.path(), perms{0555});
  in_child([&] {
    if (geteuid() == 0 && setuid(12345) != 0) fail("cannot give up root");
    Store store = Store::open_existing(file_);
    if (store.list_runs().size() != 1) fail("not read");
    if (user_error_of([&] { store.save_baseline("main", 1); }).find("read-only") == std::string::npos) fail("written");
  });
  EXPECT_EQ(status_of_a_child(), 0);
  permissions(folder_.path(), perms{0700});
}

TEST_F(FolderLocking, AReaderWithoutTheLockNeverSeesPartOfAWrite) {
  const ScopedVariable usual("STENCILBENCH_LOCKS", "auto");
  if (!is_on_local_disk(folder_.path())) GTEST_SKIP() << "every reader may take the lock on this file system";
  ASSERT_EQ(lock_reach_in(folder_.path()), "disk");
  for (const char* ending : {"", "; COMMIT"}) {
    Database reader(file_, false);
    const Transaction snapshot(reader, Transaction::reading);
    ASSERT_EQ(reader.value<int>("SELECT count(*) FROM runs"), 1);
    const ScopedVariable elsewhere("STENCILBENCH_LOCKS", "folder");
    Database writer(file_, false);
    writer.execute_script(std::string("BEGIN; DELETE FROM samples") + ending);
    EXPECT_THAT(user_error_of([&] { reader.execute("SELECT * FROM samples"); }), HasSubstr("during this read"));
  }
}

TEST_F(FolderLocking, AWriterThatHeldASystemLockIsKnownToHaveEndedOnAnyHost) {
  const ScopedVariable usual("STENCILBENCH_LOCKS", "auto");
  if (!is_on_local_disk(folder_.path())) GTEST_SKIP() << "the locks of this file system may prove nothing";
  const std::string reach = lock_reach_in(folder_.path());
  make_folder(folder_ / ("results.db-lock/node7_0123456789ab_99_5." + reach));
  Store::open_existing(file_).save_baseline("main", 1);
  EXPECT_THAT(entries_of(folder_.path()), ElementsAre(file_));
}

TEST_F(FolderLocking, ALockFromAnotherHostIsNeverBrokenButExplained) {
  make_folder(folder_ / "results.db-lock/node7_0123456789ab_99_5");
  for (const char* choice : {"folder", "auto"}) {
    const ScopedVariable locks("STENCILBENCH_LOCKS", choice);
    // Without configure() it does not wait.
    EXPECT_THAT(user_error_of([&] { Database(file_, false).execute("SELECT * FROM runs"); }),
                HasSubstr("process 99 on node7; if that has ended, run: rmdir "));
  }
}

}  // namespace
}  // namespace stencilbench
