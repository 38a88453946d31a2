#include "support/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "support/error.hpp"
#include "support/files.hpp"

namespace stencilbench {

FileLock::FileLock(const std::filesystem::path& file, std::string_view busy) {
  if (file.has_parent_path()) make_folder(file.parent_path());
  descriptor_ = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("{}: cannot open the lock: {}", file.string(), std::strerror(errno));
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    const int cause = errno;
    close(descriptor_);
    if (cause != EWOULDBLOCK) fail("{}: cannot lock: {}", file.string(), std::strerror(cause));
    const std::string holder = read_file(file, 1000);
    fail("{}: {}{}", file.string(), busy, holder.empty() ? "" : " (" + holder + ")");
  }
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  // Only for the message above, so a failure does not matter.
  if (ftruncate(descriptor_, 0) == 0) dprintf(descriptor_, "process %d on %s", getpid(), host.data());
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace stencilbench
