#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "support/hash.hpp"

namespace stencilbench::inline support {

/// The file's bytes. Throws a UserError if it cannot be read or is larger than `limit_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t limit_bytes);

/// The only place where a file's bytes become text: UTF-8 with "\n" line ends and without a byte-order mark. Throws a
/// UserError that names the first line which is not in the encoding. That is UTF-8, unless the command has --encoding.
std::string read_text_file(const std::filesystem::path& path, std::size_t limit_bytes,
                           const std::optional<std::string>& encoding_option = {});

/// Hashes a file of any size.
Digest digest_of_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that a kill or a full disk leaves the old content. Creates missing folders.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Throws a UserError if write_file() is sure to fail, so that long work need not be done first. Creates nothing.
void require_writable(const std::filesystem::path& path);

/// Creates the folder and its parents, or throws a UserError.
void make_folder(const std::filesystem::path& folder);

/// In no order. Empty if the folder cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// Whether its last change lies further back. False if it does not exist.
bool is_older_than(const std::filesystem::path& path, std::chrono::hours age);

/// A new, private folder that is removed with its content. If the process is killed, the next one of this user and
/// host that makes a scratch folder in the same place removes it.
class ScratchFolder {
 public:
  /// Inside `parent`, or else the system's folder for temporary files.
  explicit ScratchFolder(const std::filesystem::path& parent = {});
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// The process_tag() in a scratch folder's name, or "" for another name.
  static std::string owner_of(const std::filesystem::path& folder);

 private:
  std::filesystem::path path_;
};

}  // namespace stencilbench::inline support
