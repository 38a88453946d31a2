#pragma once

#include <filesystem>
#include <string_view>

namespace stencilbench {

/// Keeps a second process from the same work. The kernel releases the lock when its holder ends, however it ends.
class FileLock {
 public:
  /// Creates the file. If the lock is taken, throws a UserError that says `busy` and names the holder.
  FileLock(const std::filesystem::path& file, std::string_view busy);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  int descriptor_ = -1;
};

}  // namespace stencilbench
