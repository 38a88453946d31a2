// Renaming a folder onto another succeeds only if that one is absent or empty, and is atomic on network file systems
// too. A stale lock is broken by removing its holder's entry, which cannot harm a later holder, whose name differs.

#include "support/folder_lock.hpp"

#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/process_tag.hpp"
#include "support/shell.hpp"
#include "support/text.hpp"

namespace stencilbench::inline support {
namespace {

/// An entry's name is the holder's tag, and then ".REACH" if it gave one.
bool holder_has_reach(const std::filesystem::path& entry, const std::string& reach) {
  return !reach.empty() && entry.extension() == "." + reach;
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

}  // namespace stencilbench::inline support
