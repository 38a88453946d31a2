// Renaming a folder onto another succeeds only if that one is absent or empty, and is atomic on network file systems
// too. A stale lock is broken by removing its holder's entry, which cannot harm a later holder, whose name differs.

#include "support/folder_lock.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <utility>
#include <vector>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/process.hpp"
#include "support/process_tag.hpp"
#include "support/text.hpp"

namespace stencilbench::inline support {
namespace {

/// An entry's name is the holder's tag, and then ".REACH" if it gave one.
bool holder_has_reach(const std::filesystem::path& entry, const std::string& reach) {
  return !reach.empty() && entry.extension() == "." + reach;
}

/// A lock of the process must stand in the way of a lock of the descriptor.
bool locks_take_effect(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return false;
  struct flock taken = {.l_type = F_RDLCK};
  struct flock found = {.l_type = F_WRLCK};
  const bool is_seen =
      fcntl(descriptor, F_SETLK, &taken) == 0 && fcntl(descriptor, F_OFD_GETLK, &found) == 0 && found.l_type == F_RDLCK;
  close(descriptor);
  return is_seen;
}

}  // namespace

bool means_no_locks(int error_number) {
  return error_number == ENOSYS || error_number == ENOLCK || error_number == EOPNOTSUPP;
}

bool folder_locks_are_forced() {
  const std::string choice = environment_variable("STENCILBENCH_LOCKS");
  if (!choice.empty()) require_choice("value of STENCILBENCH_LOCKS", choice, {"auto", "folder"});
  return choice == "folder";
}

FolderLock::FolderLock(std::filesystem::path folder, std::optional<std::chrono::hours> expiry)
    : folder_(std::move(folder)), expiry_(expiry) {}

bool FolderLock::has_lapsed(const std::filesystem::path& entry) const {
  const Liveness holder = liveness_of(entry.stem().string());
  if (holder != Liveness::unknown) return holder == Liveness::ended;
  return expiry_ && is_older_than(entry, *expiry_);
}

int FolderLock::put_in_place(const std::string& holder) const {
  static std::atomic<int> serial = 0;
  const std::string draft = fmt::format("{}.{}.{}", folder_.string(), holder, serial++);
  const std::string entry = draft + "/" + holder;
  if (mkdir(draft.c_str(), 0777) != 0) return errno;
  // Whoever may write beside the lock may also break it, whatever our umask.
  struct stat parent = {};
  if (stat((draft + "/..").c_str(), &parent) == 0) chmod(draft.c_str(), (parent.st_mode & 07777U) | S_IRWXU);
  if (mkdir(entry.c_str(), 0777) == 0 && std::rename(draft.c_str(), folder_.c_str()) == 0) return 0;
  const int cause = errno;
  rmdir(entry.c_str());
  rmdir(draft.c_str());
  return cause == ENOTEMPTY || cause == EEXIST ? EWOULDBLOCK : cause;
}

void FolderLock::remove_abandoned_drafts() const {
  const std::string prefix = folder_.filename().string() + ".";
  for (const std::filesystem::path& draft : entries_of(folder_.parent_path())) {
    const std::string name = draft.stem().string();
    if (!name.starts_with(prefix)) continue;
    const std::filesystem::path holder = name.substr(prefix.size());
    if (liveness_of(holder.stem().string()) != Liveness::ended) continue;
    rmdir((draft / holder).c_str());
    rmdir(draft.c_str());
  }
}

int FolderLock::try_take(const std::string& reach) {
  if (is_mine()) return 0;
  if (!std::exchange(has_tidied_, true)) remove_abandoned_drafts();
  for (const std::filesystem::path& entry : entries_of(folder_)) {
    const bool lost_its_lock =
        holder_has_reach(entry, reach) && liveness_of(entry.stem().string()) != Liveness::running;
    if (!lost_its_lock && !has_lapsed(entry)) return EWOULDBLOCK;
    if (rmdir(entry.c_str()) != 0 && errno != ENOENT) return errno;
  }
  const std::string holder = reach.empty() ? process_tag() : process_tag() + "." + reach;
  const int cause = put_in_place(holder);
  if (cause == 0) entry_ = folder_ / holder;
  return cause;
}

void FolderLock::renew() const { utimes(entry_.c_str(), nullptr); }

void FolderLock::release() {
  if (!is_mine()) return;
  rmdir(entry_.c_str());
  // This fails if the next holder is already there.
  rmdir(folder_.c_str());
  entry_.clear();
}

bool FolderLock::is_held_by_another(const std::string& reach) const {
  if (is_mine()) return false;
  const std::vector<std::filesystem::path> entries = entries_of(folder_);
  return !std::all_of(entries.begin(), entries.end(),
                      [&](const auto& entry) { return holder_has_reach(entry, reach) || has_lapsed(entry); });
}

std::string FolderLock::describe_holder() const {
  const std::vector<std::filesystem::path> entries = entries_of(folder_);
  if (entries.empty()) return "";
  const std::string tag = entries[0].stem().string();
  if (liveness_of(tag) == Liveness::running) return describe_process(tag);
  return fmt::format("{}; if that has ended, run: rmdir {}", describe_process(tag), shell_quoted(absolute(entries[0])));
}

std::string lock_reach_of_mount(std::string_view type, std::string_view options) {
  constexpr std::array local = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay"};
  if (contains(local, type)) return "disk";
  const std::vector<std::string> given = split(options, ',');
  const auto has = [&](const char* option) { return contains(given, option); };
  if ((type == "nfs" || type == "nfs4") && has("local_lock=none") && !has("nolock")) return "nfs";
  return (type == "lustre" && has("flock")) || type == "gpfs" ? std::string(type) : "";
}

std::string lock_reach_in(const std::filesystem::path& folder) {
  std::error_code unknown;
  const std::string place = (std::filesystem::canonical(folder, unknown) / "").string();
  FILE* mounts = unknown || !locks_take_effect(folder) ? nullptr : setmntent("/proc/self/mounts", "re");
  if (mounts == nullptr) return "";
  std::string reach;
  std::size_t longest = 0;
  mntent mount = {};
  std::array<char, 16384> line{};
  while (getmntent_r(mounts, &mount, line.data(), static_cast<int>(line.size())) != nullptr) {
    const std::string top = (std::filesystem::path(mount.mnt_dir) / "").string();
    if (!place.starts_with(top) || top.size() < longest) continue;
    longest = top.size();
    reach = lock_reach_of_mount(mount.mnt_type, mount.mnt_opts);
  }
  endmntent(mounts);
  return reach;
}

}  // namespace stencilbench::inline support
