// What a killed process leaves on the disk: scratch folders and folder locks.

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <functional>

#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/folder_lock.hpp"
#include "support/process_tag.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

/// Our own tag with one part changed: 1 is the PID space, 2 the pid and 3 the start time.
std::string tag_with(std::size_t part, const std::string& value) {
  std::vector<std::string> parts = split(process_tag(), '_');
  parts.at(part) = value;
  return join(parts, "_");
}

/// Above the highest pid that Linux gives.
std::string ended_tag() { return tag_with(2, "2000000000"); }

const std::string tag_of_another_host = "node7_0123456789ab_2000000000_5";

void run_until_it_kills_itself(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  ASSERT_TRUE(WIFSIGNALED(status));
}

void make_older(const std::filesystem::path& path, int hours) {
  last_write_time(path, last_write_time(path) - std::chrono::hours(hours));
}

TEST(ProcessTag, TellsOnlyWhatCanBeSeenFromHere) {
  EXPECT_EQ(liveness_of(process_tag()), Liveness::running);
  EXPECT_EQ(liveness_of(ended_tag()), Liveness::ended);
  EXPECT_EQ(liveness_of(tag_with(3, "1")), Liveness::ended) << "the pid has been given out again";
  EXPECT_EQ(liveness_of(process_tag() + "0"), Liveness::running) << "an emulator told it a later start";
  for (const std::string& tag : {tag_of_another_host, tag_with(2, "-1"), tag_with(2, "99999999999"), std::string()})
    EXPECT_EQ(liveness_of(tag), Liveness::unknown) << tag;
}

TEST(ScratchFolders, ThoseOfKilledProcessesAreRemovedAndNoOthers) {
  const ScratchFolder tmp;
  run_until_it_kills_itself([&] {
    const ScratchFolder doomed(tmp.path());
    write_file(doomed / "deep/task", "");
    raise(SIGKILL);
  });
  ASSERT_EQ(entries_of(tmp.path()).size(), 1);

  const auto scratch_of = [&](const std::string& tag, const char* end) { return tmp / ("stencilbench-" + tag + end); };
  std::vector<std::filesystem::path> kept = {scratch_of(process_tag(), "-aaaaaa"),
                                             scratch_of(tag_of_another_host, "-aaaaaa"), tmp / "stencilbench-Ab12Cd",
                                             tmp / "stencilbench-results"};
  for (const std::filesystem::path& folder : kept) {
    write_file(folder / "file", "");
    make_older(folder, 10'000);
  }
  kept.push_back(scratch_of(ended_tag(), "-linked"));
  create_directory_symlink(kept[0], kept.back());
  if (geteuid() == 0) {
    make_folder(kept.emplace_back(scratch_of(ended_tag(), "-theirs")));
    ASSERT_EQ(chown(kept.back().c_str(), 12345, 12345), 0);
  }
  { const ScratchFolder later(tmp.path()); }
  EXPECT_THAT(entries_of(tmp.path()), ::testing::UnorderedElementsAreArray(kept));
  EXPECT_TRUE(exists(kept[0] / "file"));
}

TEST(FolderLocks, HaveOneHolderAndLeaveNothing) {
  const ScratchFolder folder;
  FolderLock first(folder / "lock");
  {
    FolderLock second(folder / "lock");
    ASSERT_EQ(second.try_take(), 0);
    EXPECT_EQ(first.try_take(), EWOULDBLOCK);
    EXPECT_TRUE(first.is_held_by_another());
    EXPECT_THAT(first.describe_holder(), AllOf(HasSubstr(std::to_string(getpid())), Not(HasSubstr("rmdir"))));
  }
  EXPECT_THAT(entries_of(folder.path()), ElementsAre());
  EXPECT_EQ(first.try_take(), 0);
  EXPECT_EQ(FolderLock(folder / "absent/lock").try_take(), ENOENT);
}

TEST(FolderLocks, AreTakenFromAKilledHolder) {
  const ScratchFolder folder;
  run_until_it_kills_itself([&] {
    FolderLock doomed(folder / "lock");
    if (doomed.try_take() == 0) raise(SIGKILL);
  });
  make_folder(folder / ("lock." + ended_tag() + ".0") / ended_tag());
  EXPECT_EQ(FolderLock(folder / "lock").try_take(), 0);
  EXPECT_THAT(entries_of(folder.path()), ElementsAre());
}

TEST(FolderLocks, AreTakenFromAnotherHostOnlyUnderALockThatReachesIt) {
  const ScratchFolder folder;
  make_folder(folder / "lock" / (tag_of_another_host + ".nfs"));
  for (const char* reach : {"", "disk"}) EXPECT_EQ(FolderLock(folder / "lock").try_take(reach), EWOULDBLOCK);
  FolderLock lock(folder / "lock");
  EXPECT_EQ(lock.try_take("nfs"), 0);
  EXPECT_EQ(FolderLock(folder / "lock").try_take("nfs"), EWOULDBLOCK) << "its holder is seen to run";
}

TEST(FolderLocks, StartTheirExpiryAnewWhenRenewed) {
  const ScratchFolder folder;
  FolderLock lock(folder / "lock");
  ASSERT_EQ(lock.try_take(), 0);
  const std::filesystem::path entry = entries_of(folder / "lock").at(0);
  make_older(entry, 13);
  lock.renew();
  EXPECT_FALSE(is_older_than(entry, std::chrono::hours(1)));
}

TEST(FileLocks, LeaveTheContentOfTheirFile) {
  const ScratchFolder folder;
  write_file(folder / "job", "mine");
  { const FileLock job(folder / "job", "busy"); }
  EXPECT_EQ(read_file(folder / "job", 100), "mine");
  EXPECT_THAT(entries_of(folder.path()), ElementsAre(folder / "job"));
}

TEST(LockReach, IsUnknownUnlessTheMountVouchesForIt) {
  EXPECT_EQ(lock_reach_of_mount("xfs", "rw"), "disk");
  EXPECT_EQ(lock_reach_of_mount("lustre", "rw,flock,lazystatfs"), "lustre");
  EXPECT_EQ(lock_reach_of_mount("nfs4", "rw,local_lock=none"), "nfs");
  EXPECT_EQ(lock_reach_of_mount("lustre", "rw,localflock"), "");
  EXPECT_EQ(lock_reach_of_mount("nfs", "rw,nolock,local_lock=all"), "");
  EXPECT_EQ(lock_reach_of_mount("nfs", "rw,local_lock=posix"), "");
  EXPECT_EQ(lock_reach_of_mount("fuse.sshfs", "rw"), "");
}

TEST(FolderLocks, OfAnotherHostLapseOnlyWithAnExpiry) {
  const ScratchFolder folder;
  const std::filesystem::path entry = folder / "my job.held" / tag_of_another_host;
  make_folder(entry);
  const auto lock = [&] { const FileLock job(folder / "my job", "busy"); };
  EXPECT_THAT(user_error_of(lock),
              HasSubstr("busy (process 2000000000 on node7; if that has ended, run: rmdir '" + entry.string() + "')"));
  make_older(entry, 13);
  EXPECT_EQ(FolderLock(entry.parent_path()).try_take(), EWOULDBLOCK);
  EXPECT_EQ(user_error_of(lock), "(no error)");
}

}  // namespace
}  // namespace stencilbench
