#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace stencilbench::inline support {

/// A folder that the user names, in which we choose the files' names. A hidden list in it says which files we wrote,
/// and with what content. No other is ever replaced or removed, nor one that has been edited.
class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& path() const { return folder_; }
  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }

  /// Throws a UserError if the name is taken by a file that is not ours, or cannot be written. Creates nothing.
  void require_free(const std::string& name) const;
  void write(const std::string& name, std::string_view content) const;
  /// For a file that something else writes. Whatever has this name is ours until seal() is called.
  std::filesystem::path claim(const std::string& name) const;
  void seal(const std::string& name) const;

  /// Leaves a file that is not ours.
  void remove(const std::string& name) const;
  /// Removes our files, and the folder if nothing else is in it. False if it has none of ours.
  bool remove_all() const;

 private:
  bool is_ours(const std::string& name) const;
  void record(const std::string& name, const std::string& state) const;

  std::filesystem::path folder_;
};

/// For a file that the user names. Throws a UserError if it cannot be written, or holds something without `mark`, which
/// all that we write of this kind has near its start.
void require_replaceable(const std::filesystem::path& file, std::string_view mark, std::string_view kind);

}  // namespace stencilbench::inline support
