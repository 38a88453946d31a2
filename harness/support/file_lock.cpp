#include "support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <cstring>
#include <mutex>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/folder_lock.hpp"

namespace stencilbench::inline support {
namespace {

/// A job that was killed on another node must not cost the next night's.
constexpr std::chrono::hours unseen_holder_expiry(12);

void keep_renewing(const std::stop_token& stop, const FolderLock& lock) {
  std::mutex mutex;
  std::unique_lock held(mutex);
  std::condition_variable_any alarm;
  while (!alarm.wait_for(held, stop, std::chrono::minutes(10), [&] { return stop.stop_requested(); })) lock.renew();
}

}  // namespace

FileLock::FileLock(const std::filesystem::path& file, std::string_view busy)
    : folder_(file.string() + ".held", unseen_holder_expiry) {
  if (file.has_parent_path()) make_folder(file.parent_path());
  int cause = ENOSYS;
  if (!folder_locks_are_forced()) {
    descriptor_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail("{}: cannot open the lock: {}", file.string(), std::strerror(errno));
    cause = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
  }
  const std::string reach = cause == 0 ? lock_reach_in(absolute(file).parent_path()) : "";
  // GPFS keeps flock() to the node.
  if (cause == 0 || means_no_locks(cause)) cause = folder_.try_take(reach == "gpfs" ? "" : reach);
  if (cause != 0) {
    if (descriptor_ >= 0) close(descriptor_);
    if (cause != EWOULDBLOCK) fail("{}: cannot lock: {}", file.string(), std::strerror(cause));
    const std::string holder = folder_.describe_holder();
    throw LockIsTaken(fmt::format("{}: {}{}", file.string(), busy, holder.empty() ? "" : " (" + holder + ")"));
  }
  renewer_ = std::jthread([this](const std::stop_token& stop) { keep_renewing(stop, folder_); });
}

FileLock::~FileLock() {
  renewer_ = {};
  folder_.release();
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace stencilbench::inline support
