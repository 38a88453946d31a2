#pragma once

#include <string>

struct sqlite3;

namespace stencilbench::inline results {

/// Tries a lock on a connection that has none yet, and tells whether the file system cannot give any.
bool lacks_file_locks(sqlite3* connection);

/// The name of an SQLite VFS that takes a FolderLock, FILE-lock, beside the system's locks or in their place.
const char* folder_locking_vfs(bool with_system_locks);

/// The error of a reader that held no FolderLock, if a writer whom the system's locks did not stop has come between.
extern const int overtaken_by_writer;

/// As FolderLock::describe_holder.
std::string describe_folder_lock_holder(sqlite3* connection);

}  // namespace stencilbench::inline results
