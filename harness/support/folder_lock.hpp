#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace stencilbench::inline support {

/// Whether flock() or fcntl() set this errno because the file system has no locks.
bool means_no_locks(int error_number);

/// STENCILBENCH_LOCKS=folder: for a file system whose locks fail in any other way, or hang.
bool folder_locks_are_forced();

/// An exclusive lock that reaches every node of any file system: a folder with one entry, which is named after the
/// holder. A holder that was killed loses it as soon as a process of the same host asks.
///
/// A caller that holds an exclusive lock of the system for as long as this one gives that lock's `reach`, as
/// lock_reach_in() names it. An earlier holder who gave the same must then have ended, on whatever host.
class FolderLock {
 public:
  /// Takes nothing yet. With an `expiry`, a holder that cannot be seen from this host loses the lock at that age.
  explicit FolderLock(std::filesystem::path folder, std::optional<std::chrono::hours> expiry = {});
  ~FolderLock() { release(); }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  /// Returns 0, EWOULDBLOCK if another has the lock, or the errno that says why the folder cannot be made.
  int try_take(const std::string& reach = "");
  /// Starts the expiry anew.
  void renew() const;
  void release();
  bool is_mine() const { return !entry_.empty(); }
  /// Holders of the same `reach` do not count.
  bool is_held_by_another(const std::string& reach = "") const;
  /// For a message: who has the lock and, unless that process is seen to run, how to take it away. "" if it is free.
  std::string describe_holder() const;

 private:
  bool has_lapsed(const std::filesystem::path& entry) const;
  int put_in_place(const std::string& holder) const;
  void remove_abandoned_drafts() const;

  std::filesystem::path folder_;
  std::optional<std::chrono::hours> expiry_;
  std::filesystem::path entry_;
  bool has_tidied_ = false;
};

/// A lock of the system is granted whether or not it keeps out other nodes, so only the mount can tell.
/// Two processes that get the same word see each other's fcntl() locks on a file, wherever they run: "disk", "nfs",
/// "lustre" or "gpfs". It is "" where locks may stop at the node, and for any file system that is not known.
std::string lock_reach_of_mount(std::string_view type, std::string_view options);

/// That of the folder's mount, or "" if a lock that is tried there has no effect.
std::string lock_reach_in(const std::filesystem::path& folder);

}  // namespace stencilbench::inline support
