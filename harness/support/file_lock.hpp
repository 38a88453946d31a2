#pragma once

#include <filesystem>
#include <string_view>
#include <thread>

#include "support/error.hpp"
#include "support/folder_lock.hpp"

namespace stencilbench::inline support {

class LockIsTaken : public UserError {
 public:
  using UserError::UserError;
};

/// Keeps a second process from the same work, by a lock of the system on FILE and a FolderLock called FILE.held.
/// The first ends with its holder, and the second reaches every node.
class FileLock {
 public:
  /// Creates the file. If the lock is taken, throws a LockIsTaken that says `busy` and names the holder.
  FileLock(const std::filesystem::path& file, std::string_view busy);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  int descriptor_ = -1;
  FolderLock folder_;
  std::jthread renewer_;
};

}  // namespace stencilbench::inline support
