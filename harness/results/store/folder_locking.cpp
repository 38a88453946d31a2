// The system's locks may stop at the node, and SQLite's own "unix-dotfile" does not record who holds its lock, so a
// killed job would shut the database for good. This is "unix" or "unix-none" with our lock on top.
//
// Every writer takes it. So does a reader, unless the system's locks reach all nodes or the folder is read-only. A
// reader without it checks after each read that no write has begun.

#include "results/store/folder_locking.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <new>

#include "support/error.hpp"
#include "support/folder_lock.hpp"

namespace stencilbench::inline results {

const int overtaken_by_writer = SQLITE_IOERR_DATA;

namespace {

std::string lock_folder_of(const char* database_file) { return std::string(database_file) + "-lock"; }

/// The header's field that every commit changes.
using CommitCount = std::array<char, 4>;
constexpr int commit_count_offset = 24;

/// Lies behind SQLite's own record of an open database.
struct FolderLockedFile {
  sqlite3_file* file;
  const char* name;
  const sqlite3_io_methods* system;
  sqlite3_io_methods methods;
  FolderLock lock;
  /// Of the system's locks.
  std::string reach;
  bool is_reading = false;
  CommitCount commits_at_start{};

  CommitCount commits() const {
    CommitCount count{};
    system->xRead(file, count.data(), static_cast<int>(count.size()), commit_count_offset);
    return count;
  }

  /// One that the system's locks would not keep from the file.
  bool has_unseen_writer() const {
    int is_seen = 0;
    return lock.is_held_by_another(reach) && (system->xCheckReservedLock(file, &is_seen) != SQLITE_OK || is_seen == 0);
  }

  /// Without its own locks, NFS would go on serving the pages that it has cached.
  void drop_stale_pages() const {
    struct statx ignored = {};
    if (reach.empty()) statx(AT_FDCWD, name, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &ignored);
  }

  int start_reading() {
    // In a folder that is read-only or full, reading goes on without the lock.
    if (reach.empty() && lock.try_take() == EWOULDBLOCK) return SQLITE_BUSY;
    drop_stale_pages();
    commits_at_start = commits();
    // After the count, which a writer changes before the rest.
    is_reading = !has_unseen_writer();
    return is_reading ? SQLITE_OK : SQLITE_BUSY;
  }

  int start_writing() {
    if (lock.is_mine()) return SQLITE_OK;
    const int cause = lock.try_take(reach);
    if (cause == ENOSPC || cause == EDQUOT) return SQLITE_FULL;
    if (cause != 0) return cause == EWOULDBLOCK ? SQLITE_BUSY : SQLITE_READONLY;
    drop_stale_pages();
    // What was read without the lock may be out of date, and SQLite then starts again.
    return commits() == commits_at_start ? SQLITE_OK : SQLITE_BUSY;
  }
};

sqlite3_vfs& system_vfs(bool with_locks) {
  sqlite3_vfs* vfs = sqlite3_vfs_find(with_locks ? "unix" : "unix-none");
  if (vfs == nullptr) fail("this build of SQLite lacks the file system drivers 'unix' and 'unix-none'");
  return *vfs;
}

int folder_locked_file_offset() {
  constexpr int alignment = alignof(FolderLockedFile);
  static const int offset = (system_vfs(false).szOsFile + alignment - 1) / alignment * alignment;
  return offset;
}

FolderLockedFile* our_part_of(sqlite3_file* file) {
  return reinterpret_cast<FolderLockedFile*>(reinterpret_cast<char*>(file) + folder_locked_file_offset());
}

// SQLite calls these from C, so nothing may unwind through them. Only a failed allocation could throw.
// NOLINTBEGIN(bugprone-exception-escape)
int release_folder_lock(sqlite3_file* file, int level) noexcept {
  FolderLockedFile& ours = *our_part_of(file);
  ours.is_reading = level != SQLITE_LOCK_NONE;
  if (ours.lock.is_mine() && (!ours.is_reading || !ours.reach.empty())) {
    ours.commits_at_start = ours.commits();
    ours.lock.release();
  }
  return ours.system->xUnlock(file, level);
}

int take_folder_lock(sqlite3_file* file, int level) noexcept {
  FolderLockedFile& ours = *our_part_of(file);
  if (const int code = ours.system->xLock(file, level); code != SQLITE_OK) return code;
  const bool to_read = level == SQLITE_LOCK_SHARED;
  const int code = to_read ? ours.start_reading() : ours.start_writing();
  if (code == SQLITE_OK) return code;
  ours.lock.release();
  ours.system->xUnlock(file, to_read ? SQLITE_LOCK_NONE : SQLITE_LOCK_SHARED);
  return code;
}

int read_unless_overtaken(sqlite3_file* file, void* bytes, int count, sqlite3_int64 offset) noexcept {
  const FolderLockedFile& ours = *our_part_of(file);
  const int code = ours.system->xRead(file, bytes, count, offset);
  if (!ours.is_reading || ours.lock.is_mine()) return code;
  // In this order, since a writer that is gone has changed the count.
  const bool is_being_written = ours.has_unseen_writer() && access(sqlite3_filename_journal(ours.name), F_OK) == 0;
  if (!is_being_written && ours.commits() == ours.commits_at_start) return code;
  // The header is read only at the start of a transaction, which SQLite can still try again.
  return offset <= commit_count_offset ? SQLITE_BUSY : overtaken_by_writer;
}

/// SQLite rolls a journal back unless another process may be writing it.
int check_for_another_writer(sqlite3_file* file, int* found) noexcept {
  const FolderLockedFile& ours = *our_part_of(file);
  const int code = ours.system->xCheckReservedLock(file, found);
  if (ours.lock.is_held_by_another(ours.reach)) *found = 1;
  return code;
}

int close_folder_locked_file(sqlite3_file* file) noexcept {
  FolderLockedFile* ours = our_part_of(file);
  const auto close = ours->system->xClose;
  ours->~FolderLockedFile();
  return close(file);
}

template <bool WithSystemLocks>
int open_folder_locked_file(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags,
                            int* granted) noexcept {
  sqlite3_vfs& system = system_vfs(WithSystemLocks);
  const int code = system.xOpen(&system, name, file, flags, granted);
  if (code != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0 || name == nullptr) return code;
  auto* ours = new (our_part_of(file))
      FolderLockedFile{file,
                       name,
                       file->pMethods,
                       *file->pMethods,
                       FolderLock(lock_folder_of(name)),
                       WithSystemLocks ? lock_reach_in(std::filesystem::path(name).parent_path()) : ""};
  ours->methods.xLock = take_folder_lock;
  ours->methods.xUnlock = release_folder_lock;
  ours->methods.xRead = read_unless_overtaken;
  ours->methods.xCheckReservedLock = check_for_another_writer;
  ours->methods.xClose = close_folder_locked_file;
  file->pMethods = &ours->methods;
  return SQLITE_OK;
}
// NOLINTEND(bugprone-exception-escape)

template <bool WithSystemLocks>
const char* registered_vfs() {
  static sqlite3_vfs vfs = system_vfs(WithSystemLocks);
  static const char* const name = [] {
    vfs.zName = WithSystemLocks ? "stencilbench-both-locks" : "stencilbench-folder-lock";
    vfs.szOsFile = folder_locked_file_offset() + static_cast<int>(sizeof(FolderLockedFile));
    vfs.xOpen = open_folder_locked_file<WithSystemLocks>;
    sqlite3_vfs_register(&vfs, 0);
    return vfs.zName;
  }();
  return name;
}

}  // namespace

bool lacks_file_locks(sqlite3* connection) {
  sqlite3_file* file = nullptr;
  if (sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, &file) != SQLITE_OK) return false;
  // Only errno tells: SQLite reports ENOLCK as a lock that is taken.
  errno = 0;
  if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK) return means_no_locks(errno);
  file->pMethods->xUnlock(file, SQLITE_LOCK_NONE);
  return false;
}

const char* folder_locking_vfs(bool with_system_locks) {
  return with_system_locks ? registered_vfs<true>() : registered_vfs<false>();
}

std::string describe_folder_lock_holder(sqlite3* connection) {
  return FolderLock(lock_folder_of(sqlite3_db_filename(connection, "main"))).describe_holder();
}

}  // namespace stencilbench::inline results
